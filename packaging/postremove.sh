#!/bin/sh
# dpkg passes "remove" and rpm passes 0 when no version of the package is left.
case "$1" in
remove | 0) ;;
*) exit 0 ;;
esac

cat <<'END'
kguard is removed. If you did not run "kguard uninstall" first, your kubeconfig
still calls it, and kubectl will fail. To get back without kguard:

1. Stop the daemon, if you ran one: systemctl --user disable --now kguard.service
2. In ~/.kube/config, or the files of KUBECONFIG, edit each user whose exec
   command is kguard. Where its args begin with
     token, --, PROGRAM     make PROGRAM the command, and delete these three args
     token, --cluster-name  make aws the command, and replace token with the
                            four args eks, get-token, --output, json

For an EKS entry, the "aws eks update-kubeconfig" that made it will also do.
~/.local/state/kguard/covered.json lists every kubeconfig that was guarded. A
Terraform provider's own exec block that names kguard needs the same edit.
END
