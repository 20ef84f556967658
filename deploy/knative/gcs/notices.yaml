# Give this account the role roles/pubsub.subscriber on the subscription.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: hotspring-gcs-notices
---
# Knative has no source of its own for Google Cloud, so this one needs Camel K. It passes on only a
# message's body, so the bucket must publish nothing but OBJECT_FINALIZE, with the JSON payload.
apiVersion: camel.apache.org/v1
kind: Pipe
metadata:
  name: hotspring-gcs-notices
spec:
  serviceAccountName: hotspring-gcs-notices
  source:
    uri: google-pubsub://PROJECT:lake-notices
  sink:
    ref: {apiVersion: eventing.knative.dev/v1, kind: Broker, name: events}
    properties:
      type: google.cloud.storage.object.v1.finalized
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: hotspring-gcs-notices
spec:
  broker: events
  filter:
    attributes:
      type: google.cloud.storage.object.v1.finalized
  subscriber:
    ref: {apiVersion: v1, kind: Service, name: hotspring-gateway}
  delivery:
    retry: 1200
    backoffPolicy: linear
    backoffDelay: PT1S
    deadLetterSink:
      ref: {apiVersion: v1, kind: Service, name: hotspring-gateway}
      uri: /v1/dead-letters
