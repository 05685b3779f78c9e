# Takes one ready host for a match, and prints its invite:
#   kubectl create --filename allocation.yaml \
#     --output jsonpath='{.status.metadata.annotations.agones\.dev/sdk-invite}'
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  selectors:
    - matchLabels:
        agones.dev/fleet: backswing
        # A host sets this once it has seen its invite in its annotations.
        agones.dev/sdk-invite: published
