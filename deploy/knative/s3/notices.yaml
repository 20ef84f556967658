# Give this account the cloud role that receives and deletes the queue's messages.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: hotspring-s3-notices
---
# Reads the queue to which the bucket sends its notices. Knative's source for S3 itself would send
# each object's content as one event, and by default delete the object.
apiVersion: sources.knative.dev/v1alpha1
kind: IntegrationSource
metadata:
  name: hotspring-s3-notices
spec:
  aws:
    sqs:
      arn: arn:aws:sqs:us-east-1:111122223333:lake-notices
      region: us-east-1
      deleteAfterRead: true
      maxMessagesPerPoll: 10
      waitTimeSeconds: 20
    auth:
      serviceAccountName: hotspring-s3-notices
  sink:
    ref: {apiVersion: eventing.knative.dev/v1, kind: Broker, name: events}
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: hotspring-s3-notices
spec:
  broker: events
  filter:
    attributes:
      type: dev.knative.eventing.aws-sqs
  subscriber:
    ref: {apiVersion: v1, kind: Service, name: hotspring-gateway}
  delivery:
    retry: 1200
    backoffPolicy: linear
    backoffDelay: PT1S
    deadLetterSink:
      ref: {apiVersion: v1, kind: Service, name: hotspring-gateway}
      uri: /v1/dead-letters
