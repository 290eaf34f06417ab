---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: proportionalscalers.autoscaling.proportional.dev
spec:
  group: autoscaling.proportional.dev
  names:
    categories:
    - autoscaling
    kind: ProportionalScaler
    plural: proportionalscalers
    shortNames:
    - pscaler
    singular: proportionalscaler
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.target
      name: Target
      type: string
    - jsonPath: .status.mode
      name: Mode
      type: string
    - jsonPath: .status.nodes
      name: Nodes
      type: integer
    - jsonPath: .status.cores
      name: Cores
      type: integer
    - jsonPath: .status.desiredReplicas
      name: Desired
      type: integer
    - jsonPath: .status.currentReplicas
      name: Current
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="ScalingLimited")].reason
      name: Limit
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.recommendedReplicas
      name: Recommended
      priority: 1
      type: integer
    - jsonPath: .status.availableReplicas
      name: Available
      priority: 1
      type: integer
    - jsonPath: .status.guarded
      name: Guarded
      priority: 1
      type: boolean
    - jsonPath: .status.explanation
      name: Explanation
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: >-
          ProportionalScaler keeps the replicas of one workload in proportion to the size
          of the cluster.
        properties:
          spec:
            description: >-
              The workload to scale, and how its replica count follows the size of the
              cluster.
            properties:
              behavior:
                default: {}
                description: >-
                  How fast the replica count may change. By default it rises at once and falls
                  after 300 seconds, with no tolerance and no rate limit. A HorizontalPodAutoscaler's
                  behavior can be pasted here.
                properties:
                  scaleDown:
                    default: {}
                    description: The rules for removing replicas.
                    properties:
                      policies:
                        description: Limits on the rate of change. By default there is none.
                        items:
                          properties:
                            periodSeconds:
                              description: "The length of the period: 1 to 1800."
                              format: int32
                              maximum: 1800.0
                              minimum: 1.0
                              type: integer
                            type:
                              description: >-
                                Whether value is a number of Pods, or a Percent of the count at the start of
                                the period.
                              enum:
                              - Pods
                              - Percent
                              type: string
                            value:
                              description: "The change allowed in one period: at least 1."
                              format: int32
                              maximum: 2147483647.0
                              minimum: 1.0
                              type: integer
                          required:
                          - periodSeconds
                          - type
                          - value
                          type: object
                        maxItems: 16
                        type: array
                      selectPolicy:
                        default: Max
                        description: >-
                          Max (the default) takes the policy that allows most change, and Min the one
                          that allows least. Disabled stops moves in this direction, except to meet a minimum
                          or maximum.
                        enum:
                        - Max
                        - Min
                        - Disabled
                        type: string
                      stabilizationWindowSeconds:
                        default: 300
                        description: >-
                          For how long the cluster must call for a change in this direction before it is
                          made. From 0 to 3600; defaults to 0 for scaleUp and 300 for scaleDown.
                        format: int32
                        maximum: 3600.0
                        minimum: 0.0
                        type: integer
                      tolerance:
                        default: 0
                        description: >-
                          How small a change of the cluster's size to ignore, as a fraction below 1.
                          Defaults to 0. 0.05, "0.05" and 50m all mean 5%.
                        exclusiveMaximum: true
                        maxItems: 0
                        maxLength: 63
                        maxProperties: 0
                        maximum: 1.0
                        minimum: 0.0
                        pattern: >-
                          ^(0(\.[0-9]+)?|\.[0-9]+|[0-9]{1,3}(\.[0-9]+)?m|[0-9]{1,6}u|[0-9]{1,9}n|[0-9](\.[0-9]+)?[eE]-0?[1-9])$
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                  scaleUp:
                    default: {}
                    description: The rules for adding replicas.
                    properties:
                      policies:
                        description: Limits on the rate of change. By default there is none.
                        items:
                          properties:
                            periodSeconds:
                              description: "The length of the period: 1 to 1800."
                              format: int32
                              maximum: 1800.0
                              minimum: 1.0
                              type: integer
                            type:
                              description: >-
                                Whether value is a number of Pods, or a Percent of the count at the start of
                                the period.
                              enum:
                              - Pods
                              - Percent
                              type: string
                            value:
                              description: "The change allowed in one period: at least 1."
                              format: int32
                              maximum: 2147483647.0
                              minimum: 1.0
                              type: integer
                          required:
                          - periodSeconds
                          - type
                          - value
                          type: object
                        maxItems: 16
                        type: array
                      selectPolicy:
                        default: Max
                        description: >-
                          Max (the default) takes the policy that allows most change, and Min the one
                          that allows least. Disabled stops moves in this direction, except to meet a minimum
                          or maximum.
                        enum:
                        - Max
                        - Min
                        - Disabled
                        type: string
                      stabilizationWindowSeconds:
                        default: 0
                        description: >-
                          For how long the cluster must call for a change in this direction before it is
                          made. From 0 to 3600; defaults to 0 for scaleUp and 300 for scaleDown.
                        format: int32
                        maximum: 3600.0
                        minimum: 0.0
                        type: integer
                      tolerance:
                        default: 0
                        description: >-
                          How small a change of the cluster's size to ignore, as a fraction below 1.
                          Defaults to 0. 0.05, "0.05" and 50m all mean 5%.
                        exclusiveMaximum: true
                        maxItems: 0
                        maxLength: 63
                        maxProperties: 0
                        maximum: 1.0
                        minimum: 0.0
                        pattern: >-
                          ^(0(\.[0-9]+)?|\.[0-9]+|[0-9]{1,3}(\.[0-9]+)?m|[0-9]{1,6}u|[0-9]{1,9}n|[0-9](\.[0-9]+)?[eE]-0?[1-9])$
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                type: object
              inputs:
                description: >-
                  Up to four sets of objects to count, such as pods or services. Each must be
                  used in linear.inputsPerReplica or ladder.inputsToReplicas.
                items:
                  properties:
                    allNamespaces:
                      description: >-
                        If true, objects in every namespace count. By default only those in this
                        resource's namespace do. A kind that has no namespace is always counted in full.
                      type: boolean
                    apiVersion:
                      description: >-
                        The API group and version of the kind, such as gateway.networking.k8s.io/v1.
                        Defaults to v1.
                      maxLength: 253
                      pattern: ^(v1|[a-z0-9]([-.a-z0-9]*[a-z0-9])?/[a-z]([-a-z0-9]*[a-z0-9])?)$
                      type: string
                    kind:
                      description: "The kind of object to count, such as Pod or Service. Pods that have succeeded or failed are left out. The operator needs permission to list and watch the kind: see rbac.countKinds in the chart."
                      maxLength: 63
                      pattern: ^[A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?$
                      type: string
                    name:
                      description: >-
                        The name by which the formula, the status and the metrics refer to this count,
                        such as pods. Use lower-case letters, digits and '-'. The names time, nodes,
                        cores and zones are reserved.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                      x-kubernetes-validations:
                      - message: time, nodes, cores and zones are reserved; choose another name
                        rule: "!(self in [\"time\", \"nodes\", \"cores\", \"zones\"])"
                    selector:
                      description: Only objects whose labels match count. By default all do.
                      properties:
                        matchExpressions:
                          description: Further requirements, all of which must hold. At most 256.
                          items:
                            properties:
                              key:
                                description: The label's key.
                                maxLength: 317
                                type: string
                              operator:
                                description: In, NotIn, Exists or DoesNotExist.
                                maxLength: 63
                                type: string
                              values:
                                description: From 1 to 5000 values for In and NotIn, and none otherwise.
                                items:
                                  maxLength: 63
                                  type: string
                                maxItems: 5000
                                type: array
                            required:
                            - key
                            - operator
                            type: object
                          maxItems: 256
                          type: array
                        matchLabels:
                          additionalProperties:
                            maxLength: 63
                            type: string
                          description: Labels that must be present, with these values. At most 256.
                          maxProperties: 256
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                  required:
                  - kind
                  - name
                  type: object
                maxItems: 4
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              ladder:
                description: >-
                  Replicas in steps. Each list gives the highest rung whose threshold the cluster
                  has reached, or its lowest rung if it has reached none. The list that gives most
                  replicas wins. A cluster-proportional-autoscaler's ladder block can be pasted
                  here.
                properties:
                  coresToReplicas:
                    description: Rungs of [cores, replicas], in any order. At most 2048.
                    items:
                      items:
                        format: int64
                        minimum: 0.0
                        type: integer
                      maxItems: 2
                      minItems: 2
                      type: array
                      x-kubernetes-validations:
                      - message: a rung is [threshold, replicas], with at most 1000000 replicas
                        rule: size(self) == 2 && self[1] <= 1000000
                    maxItems: 2048
                    type: array
                    x-kubernetes-validations:
                    - message: two rungs have the same threshold; keep one
                      rule: >-
                        size(self) > 64 ||
                        [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49,50,51,52,53,54,55,56,57,58,59,60,61,62,63].all(i, i >= size(self) || self.exists_one(rung, rung[0] == self[i][0]))
                  includeUnschedulableNodes:
                    default: false
                    description: If true, cordoned and NotReady nodes count too.
                    type: boolean
                  inputsToReplicas:
                    additionalProperties:
                      items:
                        items:
                          format: int64
                          minimum: 0.0
                          type: integer
                        maxItems: 2
                        minItems: 2
                        type: array
                        x-kubernetes-validations:
                        - message: a rung is [threshold, replicas], with at most 1000000 replicas
                          rule: size(self) == 2 && self[1] <= 1000000
                      maxItems: 2048
                      minItems: 1
                      type: array
                      x-kubernetes-validations:
                      - message: two rungs have the same threshold; keep one
                        rule: >-
                          size(self) > 64 ||
                          [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49,50,51,52,53,54,55,56,57,58,59,60,61,62,63].all(i, i >= size(self) || self.exists_one(rung, rung[0] == self[i][0]))
                    description: "Rungs of [objects, replicas] for each input, by its name in spec.inputs, such as routes: [[0, 2], [500, 4]]."
                    maxProperties: 4
                    type: object
                  nodesToReplicas:
                    description: Rungs of [nodes, replicas], in any order. At most 2048.
                    items:
                      items:
                        format: int64
                        minimum: 0.0
                        type: integer
                      maxItems: 2
                      minItems: 2
                      type: array
                      x-kubernetes-validations:
                      - message: a rung is [threshold, replicas], with at most 1000000 replicas
                        rule: size(self) == 2 && self[1] <= 1000000
                    maxItems: 2048
                    type: array
                    x-kubernetes-validations:
                    - message: two rungs have the same threshold; keep one
                      rule: >-
                        size(self) > 64 ||
                        [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49,50,51,52,53,54,55,56,57,58,59,60,61,62,63].all(i, i >= size(self) || self.exists_one(rung, rung[0] == self[i][0]))
                type: object
                x-kubernetes-validations:
                - message: give coresToReplicas or nodesToReplicas a rung, or use inputsToReplicas
                  rule: >-
                    (has(self.coresToReplicas) && size(self.coresToReplicas) > 0) ||
                    (has(self.nodesToReplicas) && size(self.nodesToReplicas) > 0) || (has(self.inputsToReplicas) &&
                    size(self.inputsToReplicas) > 0)
              linear:
                description: "Replicas in proportion to the cluster. With nodesPerReplica: 16, 44 nodes give 2.75, which is rounded up to 3. Each field that ends in PerReplica gives such a term, and by default the largest wins. A cluster-proportional-autoscaler's linear block can be pasted here."
                properties:
                  base:
                    default: 0.0
                    description: Replicas to add before rounding up. Defaults to 0.
                    format: double
                    maximum: 1000000.0
                    minimum: 0.0
                    type: number
                  combine:
                    default: Max
                    description: >-
                      With several terms, whether to take the largest (Max, the default), the
                      smallest (Min) or their total (Sum).
                    enum:
                    - Max
                    - Min
                    - Sum
                    type: string
                  coresPerReplica:
                    description: >-
                      One replica for this many allocatable cores. May be fractional; 0 or absent is
                      unused.
                    format: double
                    minimum: 0.0
                    type: number
                  includeUnschedulableNodes:
                    default: false
                    description: If true, cordoned and NotReady nodes count too.
                    type: boolean
                  inputsPerReplica:
                    additionalProperties:
                      exclusiveMinimum: true
                      minimum: 0.0
                      type: number
                    description: "One replica for this many objects of an input, by its name in spec.inputs, such as pods: 1000. The number must be above 0, and may be fractional. If the input counts the target's own pods, it must be above 1."
                    maxProperties: 4
                    type: object
                  max:
                    default: 0
                    description: The most replicas. 0, the default, means no limit.
                    format: int32
                    maximum: 1000000.0
                    minimum: 0.0
                    type: integer
                  min:
                    default: 1
                    description: >-
                      The fewest replicas. Defaults to 1. A value of 0 is treated as 1; use
                      scaleToZero to allow 0.
                    format: int32
                    maximum: 1000000.0
                    minimum: 0.0
                    type: integer
                  nodesPerReplica:
                    description: One replica for this many nodes. May be fractional; 0 or absent is unused.
                    format: double
                    minimum: 0.0
                    type: number
                  preventSinglePointFailure:
                    default: false
                    description: If true, at least 2 replicas when more than one node counts.
                    type: boolean
                  resourcesPerReplica:
                    additionalProperties:
                      maxLength: 63
                      minimum: 0.0
                      pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                      x-kubernetes-int-or-string: true
                    description: "One replica for this quantity of an allocatable resource, such as memory: 512Gi or nvidia.com/gpu: 8. Write a fraction as 500m or \"0.5\"; 0 is unused. The resource pods is the room that nodes have for pods; to count the pods themselves, use inputsPerReplica. A name with no \"/\" must be one of Kubernetes' own. A virtual node has no resources."
                    maxProperties: 8
                    type: object
                  scaleToZero:
                    default: false
                    description: If true, 0 replicas when the combined terms are 0, whatever base and min say.
                    type: boolean
                type: object
                x-kubernetes-validations:
                - message: >-
                    set coresPerReplica, nodesPerReplica or one of resourcesPerReplica above 0, or
                    use inputsPerReplica
                  rule: "(has(self.coresPerReplica) && self.coresPerReplica > 0.0) || (has(self.nodesPerReplica) && self.nodesPerReplica > 0.0) || (has(self.resourcesPerReplica) && self.resourcesPerReplica.exists(name, type(self.resourcesPerReplica[name]) == int ? self.resourcesPerReplica[name] > 0 : self.resourcesPerReplica[name].matches('^[+0.]*[1-9]'))) || (has(self.inputsPerReplica) && size(self.inputsPerReplica) > 0)"
                - message: max must not be below min; 0 means no limit
                  rule: self.max == 0 || self.max >= self.min
                - message: preventSinglePointFailure needs a max of at least 2
                  rule: "!self.preventSinglePointFailure || self.max != 1"
              maxReplicas:
                description: >-
                  The most replicas, whatever the formula and schedules say. It applies at once,
                  and 0 means 0. Only pin overrides it, or the range of a target that is an HPA or
                  a ScaledObject.
                format: int32
                maximum: 1000000.0
                minimum: 0.0
                type: integer
              minReplicas:
                description: >-
                  The fewest replicas, whatever the formula, schedules and placement limit say.
                  It applies at once. Only pin overrides it, or the range of a target that is an HPA
                  or a ScaledObject.
                format: int32
                maximum: 1000000.0
                minimum: 0.0
                type: integer
              nodes:
                description: Which nodes count towards the cluster's size.
                properties:
                  allowEmpty:
                    default: false
                    description: "If true, counting no node is normal. By default the operator suspects a wrong selector: it scales nothing down, and reports NoNodesCounted."
                    type: boolean
                  excludeTaints:
                    description: >-
                      Nodes with one of these taints do not count. A taint must match every field
                      that you give.
                    items:
                      properties:
                        effect:
                          description: NoSchedule, PreferNoSchedule or NoExecute. If absent, any effect.
                          enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                          type: string
                        key:
                          description: The taint's key. If absent, any key.
                          maxLength: 317
                          minLength: 1
                          type: string
                        value:
                          description: The taint's value. If absent, any value.
                          maxLength: 63
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: set key, effect or both
                        rule: has(self.key) || has(self.effect)
                    maxItems: 32
                    type: array
                  selector:
                    description: Only nodes whose labels match count.
                    properties:
                      matchExpressions:
                        description: Further requirements, all of which must hold. At most 256.
                        items:
                          properties:
                            key:
                              description: The label's key.
                              maxLength: 317
                              type: string
                            operator:
                              description: In, NotIn, Exists or DoesNotExist.
                              maxLength: 63
                              type: string
                            values:
                              description: From 1 to 5000 values for In and NotIn, and none otherwise.
                              items:
                                maxLength: 63
                                type: string
                              maxItems: 5000
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                        maxItems: 256
                        type: array
                      matchLabels:
                        additionalProperties:
                          maxLength: 63
                          type: string
                        description: Labels that must be present, with these values. At most 256.
                        maxProperties: 256
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
              pin:
                description: >-
                  Sets the replica count at once and keeps it there, for use in an incident. It
                  overrides the formula, schedules, minReplicas and maxReplicas. When it ends, the
                  count returns to normal as fast as behavior allows.
                properties:
                  replicas:
                    description: The replica count. It may be 0.
                    format: int32
                    maximum: 1000000.0
                    minimum: 0.0
                    type: integer
                  until:
                    description: >-
                      When the pin ends, such as "2027-03-01T05:00:00Z". Without it, the pin lasts
                      until you remove it. A pin whose time has passed does nothing, so set this again,
                      or to null, when you pin again.
                    format: date-time
                    maxLength: 63
                    type: string
                    x-kubernetes-validations:
                    - message: is too far ahead; for a pin with no end, set until to null
                      rule: self < timestamp('9999-12-30T00:00:00Z')
                required:
                - replicas
                type: object
              placementLimit:
                description: "Recommend no more pods than the nodes can take: (nodes - spareNodes) * replicasPerNode, and at least 1. A node that is cordoned, NotReady or about to be removed by Cluster Autoscaler or Karpenter gives no room for more pods, but pods that are running on one are kept."
                properties:
                  replicasPerNode:
                    default: 1
                    description: How many of the pods one node can take. Defaults to 1.
                    format: int32
                    maximum: 1000000.0
                    minimum: 1.0
                    type: integer
                  selector:
                    description: >-
                      The nodes on which the pods may run. By default all, whatever nodes.selector
                      says.
                    properties:
                      matchExpressions:
                        description: Further requirements, all of which must hold. At most 256.
                        items:
                          properties:
                            key:
                              description: The label's key.
                              maxLength: 317
                              type: string
                            operator:
                              description: In, NotIn, Exists or DoesNotExist.
                              maxLength: 63
                              type: string
                            values:
                              description: From 1 to 5000 values for In and NotIn, and none otherwise.
                              items:
                                maxLength: 63
                                type: string
                              maxItems: 5000
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                        maxItems: 256
                        type: array
                      matchLabels:
                        additionalProperties:
                          maxLength: 63
                          type: string
                        description: Labels that must be present, with these values. At most 256.
                        maxProperties: 256
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  spareNodes:
                    default: 0
                    description: Nodes to leave empty, so that a node autoscaler can remove one. Defaults to 0.
                    format: int32
                    maximum: 1000000.0
                    minimum: 0.0
                    type: integer
                  tolerations:
                    description: >-
                      The pods' tolerations. A node is left out if it has a NoSchedule or NoExecute
                      taint that they do not cover. Taints under node.kubernetes.io/ make no difference,
                      nor do those with which Cluster Autoscaler and Karpenter mark a node for removal.
                    items:
                      properties:
                        effect:
                          description: NoSchedule, PreferNoSchedule or NoExecute. If empty, every effect.
                          enum:
                          - ""
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                          type: string
                        key:
                          description: The taint's key. If empty, operator must be Exists, and every key is tolerated.
                          maxLength: 317
                          type: string
                        operator:
                          description: Equal (the default) compares the value; Exists tolerates any value.
                          enum:
                          - ""
                          - Equal
                          - Exists
                          type: string
                        tolerationSeconds:
                          description: >-
                            Accepted with effect NoExecute, so that a pod's tolerations can be pasted. It
                            makes no difference here, as the scheduler places a pod however briefly it
                            tolerates the taint.
                          format: int64
                          type: integer
                        value:
                          description: The taint's value, for operator Equal.
                          maxLength: 63
                          type: string
                      type: object
                    maxItems: 32
                    type: array
                type: object
              scaleTargetRef:
                description: The workload to scale, in the scaler's own namespace.
                properties:
                  apiVersion:
                    description: >-
                      The target's API group and version, such as argoproj.io/v1alpha1. You can leave
                      it out for a Deployment, StatefulSet, ReplicaSet, ReplicationController,
                      HorizontalPodAutoscaler or ScaledObject.
                    maxLength: 253
                    pattern: ^(v1|[a-z0-9]([-.a-z0-9]*[a-z0-9])?/[a-z]([-a-z0-9]*[a-z0-9])?)$
                    type: string
                  kind:
                    default: Deployment
                    description: "Deployment (the default), StatefulSet, ReplicaSet, ReplicationController, or any other namespaced kind with a /scale subresource. It can also be another autoscaler, whose floor the scaler then sets: the minReplicas of a HorizontalPodAutoscaler, or the minReplicaCount of a KEDA ScaledObject."
                    maxLength: 63
                    pattern: ^[A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?$
                    type: string
                  name:
                    description: The target's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: >-
                    apiVersion is required unless kind is Deployment, StatefulSet, ReplicaSet,
                    ReplicationController, HorizontalPodAutoscaler or ScaledObject, spelled just so
                  rule: >-
                    has(self.apiVersion) || self.kind in ['Deployment', 'StatefulSet',
                    'ReplicaSet', 'ReplicationController', 'HorizontalPodAutoscaler', 'ScaledObject']
              schedules:
                description: >-
                  Minimums and maximums that apply at set times. Where schedules overlap, the
                  highest minimum and the lowest maximum apply. If those two disagree, the minimum
                  wins.
                items:
                  description: >-
                    A minimum, a maximum or both. They apply from each start until the duration has
                    passed.
                  properties:
                    duration:
                      description: >-
                        How long the schedule lasts after each start, such as 9h30m or 2d. At most 31
                        days.
                      maxLength: 63
                      minLength: 1
                      type: string
                    maxReplicas:
                      description: The most replicas while the schedule lasts. It applies at once, and 0 means 0.
                      format: int32
                      maximum: 1000000.0
                      minimum: 0.0
                      type: integer
                    minReplicas:
                      description: The fewest replicas while the schedule lasts. It applies at once.
                      format: int32
                      maximum: 1000000.0
                      minimum: 0.0
                      type: integer
                    name:
                      description: What the status calls this schedule.
                      maxLength: 63
                      minLength: 1
                      type: string
                    start:
                      description: >-
                        A five-field cron line, such as "0 9 * * 1-5", or one RFC 3339 instant, such as
                        "2027-03-01T20:00:00+09:00".
                      maxLength: 253
                      minLength: 1
                      type: string
                    timeZone:
                      default: UTC
                      description: The IANA time zone of the cron line, such as Asia/Tokyo. Defaults to UTC.
                      maxLength: 63
                      minLength: 1
                      type: string
                  required:
                  - duration
                  - name
                  - start
                  type: object
                  x-kubernetes-validations:
                  - message: set minReplicas, maxReplicas or both
                    rule: has(self.minReplicas) || has(self.maxReplicas)
                  - message: maxReplicas must not be below minReplicas
                    rule: "!has(self.minReplicas) || !has(self.maxReplicas) || self.maxReplicas >= self.minReplicas"
                maxItems: 32
                type: array
              suspend:
                default: false
                description: If true, the scaler reports its recommendation, but does not change the target.
                type: boolean
              zones:
                description: "Keeps enough replicas for every zone. The zones are the values of a label on the nodes that pass nodes.selector and nodes.excludeTaints, whether they are Ready or not. This only sets the count: the pods still need topologySpreadConstraints to land in different zones."
                properties:
                  even:
                    description: >-
                      If true, the recommended count is rounded up to a multiple of the number of
                      zones. A maximum or a rule in behavior can still leave the count uneven.
                    type: boolean
                  label:
                    description: >-
                      The node label that names the zone. Defaults to topology.kubernetes.io/zone. If
                      no node has it, there is one zone.
                    maxLength: 317
                    minLength: 1
                    type: string
                  minReplicasPerZone:
                    description: >-
                      The replica count is at least this many times the number of zones. It applies
                      at once.
                    format: int32
                    maximum: 1000000.0
                    minimum: 1.0
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: "set minReplicasPerZone, even: true or both"
                  rule: has(self.minReplicasPerZone) || (has(self.even) && self.even)
            required:
            - scaleTargetRef
            type: object
            x-kubernetes-validations:
            - message: set exactly one of linear and ladder
              rule: has(self.linear) != has(self.ladder)
            - message: maxReplicas must not be below minReplicas
              rule: "!has(self.minReplicas) || !has(self.maxReplicas) || self.maxReplicas >= self.minReplicas"
            - message: >-
                no term uses one of the inputs; name it in linear.inputsPerReplica or
                ladder.inputsToReplicas, or remove it
              rule: "!has(self.inputs) || self.inputs.all(i, (has(self.linear) && has(self.linear.inputsPerReplica) && i.name in self.linear.inputsPerReplica) || (has(self.ladder) && has(self.ladder.inputsToReplicas) && i.name in self.ladder.inputsToReplicas))"
            - message: >-
                a key of linear.inputsPerReplica names no input; add one of that name to
                spec.inputs
              rule: "!has(self.linear) || !has(self.linear.inputsPerReplica) || self.linear.inputsPerReplica.all(name, has(self.inputs) && self.inputs.exists(i, i.name == name))"
            - message: >-
                a key of ladder.inputsToReplicas names no input; add one of that name to
                spec.inputs
              rule: "!has(self.ladder) || !has(self.ladder.inputsToReplicas) || self.ladder.inputsToReplicas.all(name, has(self.inputs) && self.inputs.exists(i, i.name == name))"
          status:
            default:
              observedGeneration: -1
            description: What the scaler last saw and decided, and why.
            properties:
              availableReplicas:
                description: >-
                  The number of the target's pods that are available, copied from its status.
                  Only a Deployment, StatefulSet, ReplicaSet or ReplicationController has this figure.
                format: int32
                minimum: 0.0
                type: integer
              conditions:
                description: >-
                  Ready says whether the scaler is doing its job. ScalingLimited says what holds
                  the count back. Stalled says that the spec must be fixed.
                items:
                  description: One aspect of the object's state, in the standard form.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed between True and False.
                      format: date-time
                      maxLength: 63
                      type: string
                    message:
                      description: The cause, and how to fix it.
                      maxLength: 65536
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this condition describes.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, in one word.
                      maxLength: 63
                      type: string
                    status:
                      description: True or False.
                      maxLength: 63
                      type: string
                    type:
                      description: Ready, ScalingLimited or Stalled.
                      maxLength: 63
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - observedGeneration
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              cores:
                description: The allocatable CPU of the nodes that count, summed and rounded up.
                format: int64
                type: integer
              currentReplicas:
                description: >-
                  The replica count that the target asks for. For an HPA or a ScaledObject this
                  is its floor (minReplicas or minReplicaCount), and not the number of pods.
                format: int32
                minimum: 0.0
                type: integer
              desiredReplicas:
                description: >-
                  The replica count that the target should have now. It differs from
                  recommendedReplicas while something, such as a stabilization window, holds the count back.
                format: int32
                minimum: 0.0
                type: integer
              excludedNodes:
                description: How many nodes do not count. Each is listed under the first cause that applies.
                properties:
                  cordoned:
                    default: 0
                    description: Nodes that are cordoned.
                    format: int64
                    type: integer
                  notReady:
                    default: 0
                    description: Nodes that are not Ready.
                    format: int64
                    type: integer
                  selector:
                    default: 0
                    description: Nodes that do not match nodes.selector.
                    format: int64
                    type: integer
                  tainted:
                    default: 0
                    description: Nodes with a taint in nodes.excludeTaints.
                    format: int64
                    type: integer
                type: object
              explanation:
                description: How the replica count was worked out, and what holds it back.
                maxLength: 65536
                type: string
              guard:
                description: What the guard goes by. It is present while guarded is true.
                properties:
                  declared:
                    description: >-
                      The last count that another writer set. A deploy that repeats it keeps the old
                      count.
                    format: int32
                    type: integer
                  floor:
                    description: >-
                      The lowest count that the operator would leave alone. A deploy of a lower one
                      keeps the old count.
                    format: int32
                    type: integer
                  uid:
                    description: The uid of the target.
                    maxLength: 63
                    type: string
                required:
                - floor
                - uid
                type: object
              guarded:
                description: >-
                  Whether the guard protects the target, so that a deploy does not reset its
                  count.
                type: boolean
              history:
                description: >-
                  Internal. What the operator needs to carry stabilization windows and rate
                  limits over a restart. Do not edit it.
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
              inputs:
                additionalProperties:
                  format: int64
                  type: integer
                description: The number of objects that each of spec.inputs counts, by name.
                maxProperties: 4
                type: object
              lastScaleTime:
                description: When the scaler last changed the target's count.
                format: date-time
                maxLength: 63
                type: string
              mode:
                description: "The formula in use: linear or ladder."
                maxLength: 63
                type: string
              nextChangeTime:
                description: "When the count will next change if the cluster stays as it is: when a stabilization window, a rate period or the pin ends, or when a schedule starts or ends."
                format: date-time
                maxLength: 63
                type: string
              nodes:
                description: The number of nodes that count.
                format: int64
                type: integer
              observedGeneration:
                default: -1
                description: >-
                  The generation of the spec that this status describes; -1 until the operator
                  has seen it.
                format: int64
                type: integer
              placeableNodes:
                description: The number of nodes that can take the pods, if there is a placementLimit.
                format: int64
                type: integer
              recommendedReplicas:
                description: >-
                  The replica count that suits the cluster's size, within all minimums and
                  maximums. It ignores spec.behavior.
                format: int32
                minimum: 0.0
                type: integer
              resources:
                additionalProperties:
                  maxLength: 63
                  type: string
                description: >-
                  The sum of each resource in linear.resourcesPerReplica over the nodes that
                  count.
                maxProperties: 8
                type: object
              target:
                description: The target, as kind/name.
                maxLength: 317
                type: string
              unpinnedReplicas:
                description: While there is a pin, what recommendedReplicas would be without it.
                format: int32
                minimum: 0.0
                type: integer
              zones:
                description: >-
                  The number of zones, if spec.zones is set. It is 1 if no node has the zone
                  label.
                format: int64
                type: integer
            type: object
        required:
        - spec
        title: ProportionalScaler with 130 fields
        type: object
    served: true
    storage: true
    subresources:
      status: {}
