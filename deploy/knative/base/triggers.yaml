# One for each event type. `delivery` is here and not on the Broker, so that teams who share the
# Broker each get their own dead letters. The Broker drops an event that the sink does not take
# either, and the sink is down with the replicas. So the retries last 8 days, longer than Kafka
# keeps the events behind it by default. Each wait is a second longer, up to 20 minutes.
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: hotspring-actions
spec:
  broker: events
  filter:
    attributes:
      type: com.example.shop.action
  subscriber:
    ref: {apiVersion: v1, kind: Service, name: hotspring-gateway}
  delivery:
    retry: 1200
    backoffPolicy: linear
    backoffDelay: PT1S
    deadLetterSink:
      ref: {apiVersion: v1, kind: Service, name: hotspring-gateway}
      uri: /v1/dead-letters
