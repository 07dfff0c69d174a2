apiVersion: v1
kind: Config
users:
- name: dev
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      args:
      - token
      - --
      - /home/user/.kube/bin/login
      - --cluster
      - dev
      command: /opt/bin/kg
      provideClusterInfo: true
    extensions:
    - name: kguard
      extension:
        command: ./bin/login
        guard: /opt/bin/kg
        provideClusterInfo: false
        resolved: /home/user/.kube/bin/login
        version: 1
