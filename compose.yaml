# Five independent nodes on 127.0.0.1:7001 to 7005, for development. They share one
# host and have no password: docs/operations.md has what production needs.

x-node: &node
  image: ${REDIS_IMAGE:-redis:8}
  command: [redis-server, --save, "", --appendonly, "no", --maxmemory-policy, noeviction, --protected-mode, "no"]

services:
  node1: {<<: *node, ports: ["127.0.0.1:7001:6379"]}
  node2: {<<: *node, ports: ["127.0.0.1:7002:6379"]}
  node3: {<<: *node, ports: ["127.0.0.1:7003:6379"]}
  node4: {<<: *node, ports: ["127.0.0.1:7004:6379"]}
  node5: {<<: *node, ports: ["127.0.0.1:7005:6379"]}
