# The clusters that each part of the repository may reach.
version: 2
clusters:    # names for this file
  dev: arn:aws:eks:us-west-2:111122223333:cluster/dev
  prod: arn:aws:eks:us-west-2:444455556666:cluster/prod

pins:
  - path: apps
    backend: {key: prod/*}    # as init left it
    clusters: [prod]
  - path: apps
    clusters: [dev]

  # Each engineer has a workspace.
  - path: platform
    workspace: dev-*
    clusters: [dev]
  - path: live/dev/**
    clusters:
      - dev
      - https://hub.example.com:6443 # on our own machines
    bind: all
