# The clusters that each Terraform root may reach.
version: 1
roots:
  live/addons:    # relative to this file
    default: [arn:aws:eks:us-west-2:111122223333:cluster/dev]    # by workspace

    # Production also registers with the hub.
    prod:
      - arn:aws:eks:us-west-2:444455556666:cluster/prod
      - https://hub.example.com:6443 # on our own machines

  .:
    default: https://127.0.0.1:6443
