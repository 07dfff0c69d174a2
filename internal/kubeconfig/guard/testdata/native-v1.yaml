apiVersion: v1
kind: Config
users:
- name: dev
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      args:
      - token
      - --cluster-name
      - "2024"
      - --region
      - us-west-2
      - --role-arn
      - arn:aws:iam::111122223333:role/admin
      command: /opt/bin/kg
      provideClusterInfo: true
    extensions:
    - name: kguard
      extension:
        args:
        - eks
        - get-token
        - --role=arn:aws:iam::111122223333:role/admin
        - --cluster-name
        - "2024"
        - --region=us-west-2
        command: /usr/local/bin/aws
        guard: /opt/bin/kg
        provideClusterInfo: false
        version: 1
