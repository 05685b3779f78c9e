# A fleet of hosts on Agones, with five always ready. Name your own image, then:
#   kubectl apply --filename fleet.yaml
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: backswing
spec:
  replicas: 5
  template:
    spec:
      ports:
        # The invite gets the node's address, and the port that Agones maps to this one.
        - name: default
          portPolicy: Dynamic
          containerPort: 47600
          protocol: UDP
      health:
        initialDelaySeconds: 5
        periodSeconds: 5
        failureThreshold: 3
      template:
        metadata:
          annotations:
            prometheus.io/scrape: "true"
            prometheus.io/port: "9477"
        spec:
          # Goodbyes take up to 5 s, and the last call to the sidecar up to 10.
          terminationGracePeriodSeconds: 20
          containers:
            - name: host
              image: registry.example.org/backswing-host:0.1.0
              args: [--agones, --metrics, "0.0.0.0:9477", --scene, dungeon, --max-guests, "4"]
              resources:
                # No CPU limit: a host that is throttled freezes all of its guests.
                requests: { cpu: 40m, memory: 32Mi }
                limits: { memory: 128Mi }
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: runs, mountPath: /var/lib/backswing }
          volumes:
            # The hit log goes with the pod. To settle disputes later, use a volume that lasts.
            - name: runs
              emptyDir: {}
---
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: backswing
spec:
  fleetName: backswing
  policy:
    type: Buffer
    buffer:
      bufferSize: 5
      minReplicas: 5
      maxReplicas: 1000
