# Two replicas on one Cassandra and one Valkey, at 127.0.0.1:8080 and 127.0.0.1:8081.
name: hotspring

services:
  hotspring:
    build:
      context: ../..
      dockerfile: deploy/Containerfile
    deploy:
      replicas: 2
    ports:
      - 127.0.0.1:8080-8081:8080
    environment:
      HOTSPRING_WARM: cassandra://cassandra/hotspring?replication=1
      HOTSPRING_HOT: redis://valkey
      HOTSPRING_COLD: /var/lib/hotspring/cold
      OPERATOR_KEY: ${OPERATOR_KEY:?set it to a long random text}
    volumes:
      - ./hotspring.yaml:/etc/hotspring/hotspring.yaml:ro
      - cold:/var/lib/hotspring
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    restart: unless-stopped
    stop_grace_period: 30s
    healthcheck:
      # The image has no curl. With `tls`, the server's refusal shows that it is serving.
      test:
        - CMD
        - bash
        - -c
        - >-
          exec 3<>/dev/tcp/127.0.0.1/$$PORT &&
          printf 'GET /health HTTP/1.0\r\n\r\n' >&3 &&
          grep -q -e '^HTTP/1.. 200 ' -e 'takes only TLS' <&3
      interval: 5s
    depends_on:
      cassandra: {condition: service_healthy}
      valkey: {condition: service_started}

  cassandra:
    image: cassandra:5.0
    # By default Cassandra acknowledges a write up to ten seconds before it is on the disk.
    command:
      - bash
      - -c
      - >-
        sed -i -e 's/^commitlog_sync:.*/commitlog_sync: batch/' -e '/^commitlog_sync_period/d'
        /etc/cassandra/cassandra.yaml && exec docker-entrypoint.sh cassandra -f
    environment:
      MAX_HEAP_SIZE: 1G
    volumes:
      - warm:/var/lib/cassandra
    restart: unless-stopped
    healthcheck:
      test: [CMD, cqlsh, -e, SELECT release_version FROM system.local]
      interval: 10s
      start_period: 3m

  valkey:
    image: valkey/valkey:9
    command: [valkey-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, volatile-lru]
    restart: unless-stopped

volumes:
  warm:
  cold:
