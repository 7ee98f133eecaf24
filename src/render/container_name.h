// Which container a control group belongs to, by the names that runtimes give their groups.
#pragma once

// Returns the id of a Docker, containerd, CRI-O or Podman container, or the name of an LXC or
// systemd-nspawn container. With nesting it is the innermost, and outside any container NULL. The
// caller frees the result.
char *container_name(const char *cgroup);
