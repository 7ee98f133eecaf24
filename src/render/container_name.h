// Which container a control group belongs to, by the names that runtimes give their groups.
#pragma once

// The id of a Docker, containerd, CRI-O or Podman container, or the name of an LXC or
// systemd-nspawn one. Of nested containers it gives the innermost, and outside any, NULL. The
// caller frees it.
char *container_name(const char *cgroup);
