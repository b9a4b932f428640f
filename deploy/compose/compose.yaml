# Runs Zonegate on one machine, with no Kubernetes. See docs/installing.md.
name: zonegate
services:
  zonegate:
    build: ../..
    command: [run]
    environment:
      ZONEGATE_CONFIG: /etc/zonegate/zonegate.yaml
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - {type: bind, source: ./zonegate.yaml, target: /etc/zonegate/zonegate.yaml, read_only: true}
      # The whole directory is mounted, so that a replaced token is seen with no restart. User 65532 must be able to read it.
      - {type: bind, source: ./credentials, target: /etc/zonegate/credentials, read_only: true}
      - {type: volume, source: state, target: /var/lib/zonegate}
    tmpfs: ["/tmp:mode=1777"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
volumes:
  state:
