apiVersion: v1
kind: Config
users:
- name: kind-dev
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      args:
      - token
      - --secret-user=kind-dev.kguard-secret-1867c545
      - --kubeconfig=/home/user/.kube/config
      command: /usr/bin/kguard
      provideClusterInfo: true
    extensions:
    - name: kguard
      extension:
        guard: /usr/bin/kguard
        holder: kind-dev.kguard-secret-1867c545
        version: 1
- name: robot
  user:
    as: viewer
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      args:
      - token
      - --secret-user=robot.kguard-secret-d994d628
      - --kubeconfig=/home/user/.kube/config
      command: /usr/bin/kguard
      provideClusterInfo: true
    extensions:
    - name: kguard
      extension:
        guard: /usr/bin/kguard
        holder: robot.kguard-secret-d994d628
        version: 1
- name: kind-dev.kguard-secret-1867c545
  user:
    client-certificate-data: Y2VydGlmaWNhdGU=
    client-key-data: a2V5
- name: robot.kguard-secret-d994d628
  user:
    tokenFile: robot.token
