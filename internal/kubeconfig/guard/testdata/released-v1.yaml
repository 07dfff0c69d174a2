apiVersion: v1
kind: Config
users:
- name: kind-dev
  user:
    client-certificate-data: Y2VydGlmaWNhdGU=
    client-key-data: a2V5
- name: robot
  user:
    as: viewer
    tokenFile: robot.token
