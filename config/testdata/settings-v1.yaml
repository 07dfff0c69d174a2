mode: warn
cluster: [dev, hub]
tf_dir: /srv/infra
dns_server: 127.0.0.1
