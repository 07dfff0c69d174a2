apiVersion: v1
kind: Config
users:
- name: dev
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      args:
      - --cluster
      - dev
      command: ./bin/login
      provideClusterInfo: false
