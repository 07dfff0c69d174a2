apiVersion: v1
kind: Config
users:
- name: dev
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      args:
      - eks
      - get-token
      - --role=arn:aws:iam::111122223333:role/admin
      - --cluster-name
      - "2024"
      - --region=us-west-2
      command: /usr/local/bin/aws
      provideClusterInfo: false
