---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: proportionalresizers.autoscaling.proportional.dev
spec:
  group: autoscaling.proportional.dev
  names:
    categories:
    - autoscaling
    kind: ProportionalResizer
    plural: proportionalresizers
    shortNames:
    - presizer
    singular: proportionalresizer
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.target
      name: Target
      type: string
    - jsonPath: .status.nodes
      name: Nodes
      type: integer
    - jsonPath: .status.cpu
      name: CPU
      type: string
    - jsonPath: .status.memory
      name: Memory
      type: string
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
    - jsonPath: .status.pods.total
      name: Pods
      priority: 1
      type: integer
    - jsonPath: .status.pods.resized
      name: Resized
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
          ProportionalResizer keeps the requests and limits of one workload in proportion
          to the size of the cluster.
        properties:
          spec:
            description: The workload to resize, and how its requests and limits follow the cluster.
            properties:
              containers:
                description: The containers to resize, at most 8.
                items:
                  description: >-
                    The values to manage in one container. Values that are not named here are left
                    as they are.
                  properties:
                    limits:
                      description: >-
                        The limits to manage. A limit is raised to its request if it would be lower. It
                        is capped by a LimitRange and by pod-level resources.
                      properties:
                        cpu:
                          description: "CPU: base + step * ceil(size / perStep), kept between min and max, in whole millicores. A CPVPA block can be pasted here."
                          properties:
                            base:
                              description: >-
                                The amount before any step, such as 40m or 35Mi. Defaults to 0. With no step,
                                the value is this constant. Write a fraction as 500m or "0.5".
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            combine:
                              description: "How several terms make one number of steps: Max (the default), Min or Sum."
                              enum:
                              - Max
                              - Min
                              - Sum
                              - null
                              type: string
                            coresPerStep:
                              description: One step for this many allocatable cores. May be fractional; 0 is unused.
                              format: double
                              minimum: 0.0
                              type: number
                            inputsPerStep:
                              additionalProperties:
                                minimum: 0.0
                                type: number
                              description: "One step for this many objects, by the name of an entry in spec.inputs, such as pods: 1000. May be fractional; 0 is unused."
                              maxProperties: 4
                              type: object
                            max:
                              description: >-
                                The highest amount; 0 means no maximum. A value above it is lowered to it at
                                once, even during a rollout. With a max, a Deployment that starts new pods first
                                may outgrow today's nodes, so that a node autoscaler can add a bigger one.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            min:
                              description: The lowest amount. A value below it is raised at once.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            nodesPerStep:
                              description: One step for this many nodes. May be fractional; 0 is unused.
                              format: double
                              minimum: 0.0
                              type: number
                            step:
                              description: The amount that each step adds, such as 0.5m or 4Mi.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                          type: object
                          x-kubernetes-validations:
                          - message: give a base, a step or a min; without one, the amount is 0
                            rule: has(self.base) || has(self.step) || has(self.min)
                          - messageExpression: "((has(self.nodesPerStep) && self.nodesPerStep > 0.0) || (has(self.coresPerStep) && self.coresPerStep > 0.0) || (has(self.inputsPerStep) && self.inputsPerStep.exists(name, self.inputsPerStep[name] > 0.0))) ? 'nodesPerStep, coresPerStep and inputsPerStep need a step above 0' : 'a step needs nodesPerStep, coresPerStep or one of inputsPerStep above 0'"
                            rule: >-
                              (has(self.step) && quantity(string(self.step)).asApproximateFloat() > 0.0) ==
                              ((has(self.nodesPerStep) && self.nodesPerStep > 0.0) || (has(self.coresPerStep) &&
                              self.coresPerStep > 0.0) || (has(self.inputsPerStep) &&
                              self.inputsPerStep.exists(name, self.inputsPerStep[name] > 0.0)))
                          - message: max must not be below min; 0 means no maximum
                            rule: "!has(self.min) || !has(self.max) || [quantity(string(self.max))].all(max, max.asApproximateFloat() == 0.0 || !max.isLessThan(quantity(string(self.min))))"
                        ephemeral-storage:
                          description: "Ephemeral storage: base + step * ceil(size / perStep), kept between min and max."
                          properties:
                            base:
                              description: >-
                                The amount before any step, such as 40m or 35Mi. Defaults to 0. With no step,
                                the value is this constant. Write a fraction as 500m or "0.5".
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "is less than a byte: m means a thousandth; write Mi or M"
                                rule: >-
                                  type(self) == int || [quantity(self).asApproximateFloat()].all(size, size <=
                                  0.0 || size >= 1.0)
                            combine:
                              description: "How several terms make one number of steps: Max (the default), Min or Sum."
                              enum:
                              - Max
                              - Min
                              - Sum
                              - null
                              type: string
                            coresPerStep:
                              description: One step for this many allocatable cores. May be fractional; 0 is unused.
                              format: double
                              minimum: 0.0
                              type: number
                            inputsPerStep:
                              additionalProperties:
                                minimum: 0.0
                                type: number
                              description: "One step for this many objects, by the name of an entry in spec.inputs, such as pods: 1000. May be fractional; 0 is unused."
                              maxProperties: 4
                              type: object
                            max:
                              description: >-
                                The highest amount; 0 means no maximum. A value above it is lowered to it at
                                once, even during a rollout. With a max, a Deployment that starts new pods first
                                may outgrow today's nodes, so that a node autoscaler can add a bigger one.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "is less than a byte: m means a thousandth; write Mi or M"
                                rule: >-
                                  type(self) == int || [quantity(self).asApproximateFloat()].all(size, size <=
                                  0.0 || size >= 1.0)
                            min:
                              description: The lowest amount. A value below it is raised at once.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "is less than a byte: m means a thousandth; write Mi or M"
                                rule: >-
                                  type(self) == int || [quantity(self).asApproximateFloat()].all(size, size <=
                                  0.0 || size >= 1.0)
                            nodesPerStep:
                              description: One step for this many nodes. May be fractional; 0 is unused.
                              format: double
                              minimum: 0.0
                              type: number
                            step:
                              description: The amount that each step adds, such as 0.5m or 4Mi.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "is less than a byte: m means a thousandth; write Mi or M"
                                rule: >-
                                  type(self) == int || [quantity(self).asApproximateFloat()].all(size, size <=
                                  0.0 || size >= 1.0)
                          type: object
                          x-kubernetes-validations:
                          - message: give a base, a step or a min; without one, the amount is 0
                            rule: has(self.base) || has(self.step) || has(self.min)
                          - messageExpression: "((has(self.nodesPerStep) && self.nodesPerStep > 0.0) || (has(self.coresPerStep) && self.coresPerStep > 0.0) || (has(self.inputsPerStep) && self.inputsPerStep.exists(name, self.inputsPerStep[name] > 0.0))) ? 'nodesPerStep, coresPerStep and inputsPerStep need a step above 0' : 'a step needs nodesPerStep, coresPerStep or one of inputsPerStep above 0'"
                            rule: >-
                              (has(self.step) && quantity(string(self.step)).asApproximateFloat() > 0.0) ==
                              ((has(self.nodesPerStep) && self.nodesPerStep > 0.0) || (has(self.coresPerStep) &&
                              self.coresPerStep > 0.0) || (has(self.inputsPerStep) &&
                              self.inputsPerStep.exists(name, self.inputsPerStep[name] > 0.0)))
                          - message: max must not be below min; 0 means no maximum
                            rule: "!has(self.min) || !has(self.max) || [quantity(string(self.max))].all(max, max.asApproximateFloat() == 0.0 || !max.isLessThan(quantity(string(self.min))))"
                        memory:
                          description: "Memory: base + step * ceil(size / perStep), kept between min and max."
                          properties:
                            base:
                              description: >-
                                The amount before any step, such as 40m or 35Mi. Defaults to 0. With no step,
                                the value is this constant. Write a fraction as 500m or "0.5".
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "is less than a byte: m means a thousandth; write Mi or M"
                                rule: >-
                                  type(self) == int || [quantity(self).asApproximateFloat()].all(size, size <=
                                  0.0 || size >= 1.0)
                            combine:
                              description: "How several terms make one number of steps: Max (the default), Min or Sum."
                              enum:
                              - Max
                              - Min
                              - Sum
                              - null
                              type: string
                            coresPerStep:
                              description: One step for this many allocatable cores. May be fractional; 0 is unused.
                              format: double
                              minimum: 0.0
                              type: number
                            inputsPerStep:
                              additionalProperties:
                                minimum: 0.0
                                type: number
                              description: "One step for this many objects, by the name of an entry in spec.inputs, such as pods: 1000. May be fractional; 0 is unused."
                              maxProperties: 4
                              type: object
                            max:
                              description: >-
                                The highest amount; 0 means no maximum. A value above it is lowered to it at
                                once, even during a rollout. With a max, a Deployment that starts new pods first
                                may outgrow today's nodes, so that a node autoscaler can add a bigger one.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "is less than a byte: m means a thousandth; write Mi or M"
                                rule: >-
                                  type(self) == int || [quantity(self).asApproximateFloat()].all(size, size <=
                                  0.0 || size >= 1.0)
                            min:
                              description: The lowest amount. A value below it is raised at once.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "is less than a byte: m means a thousandth; write Mi or M"
                                rule: >-
                                  type(self) == int || [quantity(self).asApproximateFloat()].all(size, size <=
                                  0.0 || size >= 1.0)
                            nodesPerStep:
                              description: One step for this many nodes. May be fractional; 0 is unused.
                              format: double
                              minimum: 0.0
                              type: number
                            step:
                              description: The amount that each step adds, such as 0.5m or 4Mi.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "is less than a byte: m means a thousandth; write Mi or M"
                                rule: >-
                                  type(self) == int || [quantity(self).asApproximateFloat()].all(size, size <=
                                  0.0 || size >= 1.0)
                          type: object
                          x-kubernetes-validations:
                          - message: give a base, a step or a min; without one, the amount is 0
                            rule: has(self.base) || has(self.step) || has(self.min)
                          - messageExpression: "((has(self.nodesPerStep) && self.nodesPerStep > 0.0) || (has(self.coresPerStep) && self.coresPerStep > 0.0) || (has(self.inputsPerStep) && self.inputsPerStep.exists(name, self.inputsPerStep[name] > 0.0))) ? 'nodesPerStep, coresPerStep and inputsPerStep need a step above 0' : 'a step needs nodesPerStep, coresPerStep or one of inputsPerStep above 0'"
                            rule: >-
                              (has(self.step) && quantity(string(self.step)).asApproximateFloat() > 0.0) ==
                              ((has(self.nodesPerStep) && self.nodesPerStep > 0.0) || (has(self.coresPerStep) &&
                              self.coresPerStep > 0.0) || (has(self.inputsPerStep) &&
                              self.inputsPerStep.exists(name, self.inputsPerStep[name] > 0.0)))
                          - message: max must not be below min; 0 means no maximum
                            rule: "!has(self.min) || !has(self.max) || [quantity(string(self.max))].all(max, max.asApproximateFloat() == 0.0 || !max.isLessThan(quantity(string(self.min))))"
                      type: object
                    name:
                      description: The container's name, under containers or initContainers in the pod template.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    requests:
                      description: >-
                        The requests to manage. A request is capped by a limit that the resizer does
                        not manage, by a LimitRange and by pod-level resources. One that would take the pod
                        past 80% of the largest node is not set.
                      properties:
                        cpu:
                          description: "CPU: base + step * ceil(size / perStep), kept between min and max, in whole millicores. A CPVPA block can be pasted here."
                          properties:
                            base:
                              description: >-
                                The amount before any step, such as 40m or 35Mi. Defaults to 0. With no step,
                                the value is this constant. Write a fraction as 500m or "0.5".
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            combine:
                              description: "How several terms make one number of steps: Max (the default), Min or Sum."
                              enum:
                              - Max
                              - Min
                              - Sum
                              - null
                              type: string
                            coresPerStep:
                              description: One step for this many allocatable cores. May be fractional; 0 is unused.
                              format: double
                              minimum: 0.0
                              type: number
                            inputsPerStep:
                              additionalProperties:
                                minimum: 0.0
                                type: number
                              description: "One step for this many objects, by the name of an entry in spec.inputs, such as pods: 1000. May be fractional; 0 is unused."
                              maxProperties: 4
                              type: object
                            max:
                              description: >-
                                The highest amount; 0 means no maximum. A value above it is lowered to it at
                                once, even during a rollout. With a max, a Deployment that starts new pods first
                                may outgrow today's nodes, so that a node autoscaler can add a bigger one.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            min:
                              description: The lowest amount. A value below it is raised at once.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            nodesPerStep:
                              description: One step for this many nodes. May be fractional; 0 is unused.
                              format: double
                              minimum: 0.0
                              type: number
                            step:
                              description: The amount that each step adds, such as 0.5m or 4Mi.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                          type: object
                          x-kubernetes-validations:
                          - message: give a base, a step or a min; without one, the amount is 0
                            rule: has(self.base) || has(self.step) || has(self.min)
                          - messageExpression: "((has(self.nodesPerStep) && self.nodesPerStep > 0.0) || (has(self.coresPerStep) && self.coresPerStep > 0.0) || (has(self.inputsPerStep) && self.inputsPerStep.exists(name, self.inputsPerStep[name] > 0.0))) ? 'nodesPerStep, coresPerStep and inputsPerStep need a step above 0' : 'a step needs nodesPerStep, coresPerStep or one of inputsPerStep above 0'"
                            rule: >-
                              (has(self.step) && quantity(string(self.step)).asApproximateFloat() > 0.0) ==
                              ((has(self.nodesPerStep) && self.nodesPerStep > 0.0) || (has(self.coresPerStep) &&
                              self.coresPerStep > 0.0) || (has(self.inputsPerStep) &&
                              self.inputsPerStep.exists(name, self.inputsPerStep[name] > 0.0)))
                          - message: max must not be below min; 0 means no maximum
                            rule: "!has(self.min) || !has(self.max) || [quantity(string(self.max))].all(max, max.asApproximateFloat() == 0.0 || !max.isLessThan(quantity(string(self.min))))"
                        ephemeral-storage:
                          description: "Ephemeral storage: base + step * ceil(size / perStep), kept between min and max."
                          properties:
                            base:
                              description: >-
                                The amount before any step, such as 40m or 35Mi. Defaults to 0. With no step,
                                the value is this constant. Write a fraction as 500m or "0.5".
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "is less than a byte: m means a thousandth; write Mi or M"
                                rule: >-
                                  type(self) == int || [quantity(self).asApproximateFloat()].all(size, size <=
                                  0.0 || size >= 1.0)
                            combine:
                              description: "How several terms make one number of steps: Max (the default), Min or Sum."
                              enum:
                              - Max
                              - Min
                              - Sum
                              - null
                              type: string
                            coresPerStep:
                              description: One step for this many allocatable cores. May be fractional; 0 is unused.
                              format: double
                              minimum: 0.0
                              type: number
                            inputsPerStep:
                              additionalProperties:
                                minimum: 0.0
                                type: number
                              description: "One step for this many objects, by the name of an entry in spec.inputs, such as pods: 1000. May be fractional; 0 is unused."
                              maxProperties: 4
                              type: object
                            max:
                              description: >-
                                The highest amount; 0 means no maximum. A value above it is lowered to it at
                                once, even during a rollout. With a max, a Deployment that starts new pods first
                                may outgrow today's nodes, so that a node autoscaler can add a bigger one.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "is less than a byte: m means a thousandth; write Mi or M"
                                rule: >-
                                  type(self) == int || [quantity(self).asApproximateFloat()].all(size, size <=
                                  0.0 || size >= 1.0)
                            min:
                              description: The lowest amount. A value below it is raised at once.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "is less than a byte: m means a thousandth; write Mi or M"
                                rule: >-
                                  type(self) == int || [quantity(self).asApproximateFloat()].all(size, size <=
                                  0.0 || size >= 1.0)
                            nodesPerStep:
                              description: One step for this many nodes. May be fractional; 0 is unused.
                              format: double
                              minimum: 0.0
                              type: number
                            step:
                              description: The amount that each step adds, such as 0.5m or 4Mi.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "is less than a byte: m means a thousandth; write Mi or M"
                                rule: >-
                                  type(self) == int || [quantity(self).asApproximateFloat()].all(size, size <=
                                  0.0 || size >= 1.0)
                          type: object
                          x-kubernetes-validations:
                          - message: give a base, a step or a min; without one, the amount is 0
                            rule: has(self.base) || has(self.step) || has(self.min)
                          - messageExpression: "((has(self.nodesPerStep) && self.nodesPerStep > 0.0) || (has(self.coresPerStep) && self.coresPerStep > 0.0) || (has(self.inputsPerStep) && self.inputsPerStep.exists(name, self.inputsPerStep[name] > 0.0))) ? 'nodesPerStep, coresPerStep and inputsPerStep need a step above 0' : 'a step needs nodesPerStep, coresPerStep or one of inputsPerStep above 0'"
                            rule: >-
                              (has(self.step) && quantity(string(self.step)).asApproximateFloat() > 0.0) ==
                              ((has(self.nodesPerStep) && self.nodesPerStep > 0.0) || (has(self.coresPerStep) &&
                              self.coresPerStep > 0.0) || (has(self.inputsPerStep) &&
                              self.inputsPerStep.exists(name, self.inputsPerStep[name] > 0.0)))
                          - message: max must not be below min; 0 means no maximum
                            rule: "!has(self.min) || !has(self.max) || [quantity(string(self.max))].all(max, max.asApproximateFloat() == 0.0 || !max.isLessThan(quantity(string(self.min))))"
                        memory:
                          description: "Memory: base + step * ceil(size / perStep), kept between min and max."
                          properties:
                            base:
                              description: >-
                                The amount before any step, such as 40m or 35Mi. Defaults to 0. With no step,
                                the value is this constant. Write a fraction as 500m or "0.5".
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "is less than a byte: m means a thousandth; write Mi or M"
                                rule: >-
                                  type(self) == int || [quantity(self).asApproximateFloat()].all(size, size <=
                                  0.0 || size >= 1.0)
                            combine:
                              description: "How several terms make one number of steps: Max (the default), Min or Sum."
                              enum:
                              - Max
                              - Min
                              - Sum
                              - null
                              type: string
                            coresPerStep:
                              description: One step for this many allocatable cores. May be fractional; 0 is unused.
                              format: double
                              minimum: 0.0
                              type: number
                            inputsPerStep:
                              additionalProperties:
                                minimum: 0.0
                                type: number
                              description: "One step for this many objects, by the name of an entry in spec.inputs, such as pods: 1000. May be fractional; 0 is unused."
                              maxProperties: 4
                              type: object
                            max:
                              description: >-
                                The highest amount; 0 means no maximum. A value above it is lowered to it at
                                once, even during a rollout. With a max, a Deployment that starts new pods first
                                may outgrow today's nodes, so that a node autoscaler can add a bigger one.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "is less than a byte: m means a thousandth; write Mi or M"
                                rule: >-
                                  type(self) == int || [quantity(self).asApproximateFloat()].all(size, size <=
                                  0.0 || size >= 1.0)
                            min:
                              description: The lowest amount. A value below it is raised at once.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "is less than a byte: m means a thousandth; write Mi or M"
                                rule: >-
                                  type(self) == int || [quantity(self).asApproximateFloat()].all(size, size <=
                                  0.0 || size >= 1.0)
                            nodesPerStep:
                              description: One step for this many nodes. May be fractional; 0 is unused.
                              format: double
                              minimum: 0.0
                              type: number
                            step:
                              description: The amount that each step adds, such as 0.5m or 4Mi.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "is less than a byte: m means a thousandth; write Mi or M"
                                rule: >-
                                  type(self) == int || [quantity(self).asApproximateFloat()].all(size, size <=
                                  0.0 || size >= 1.0)
                          type: object
                          x-kubernetes-validations:
                          - message: give a base, a step or a min; without one, the amount is 0
                            rule: has(self.base) || has(self.step) || has(self.min)
                          - messageExpression: "((has(self.nodesPerStep) && self.nodesPerStep > 0.0) || (has(self.coresPerStep) && self.coresPerStep > 0.0) || (has(self.inputsPerStep) && self.inputsPerStep.exists(name, self.inputsPerStep[name] > 0.0))) ? 'nodesPerStep, coresPerStep and inputsPerStep need a step above 0' : 'a step needs nodesPerStep, coresPerStep or one of inputsPerStep above 0'"
                            rule: >-
                              (has(self.step) && quantity(string(self.step)).asApproximateFloat() > 0.0) ==
                              ((has(self.nodesPerStep) && self.nodesPerStep > 0.0) || (has(self.coresPerStep) &&
                              self.coresPerStep > 0.0) || (has(self.inputsPerStep) &&
                              self.inputsPerStep.exists(name, self.inputsPerStep[name] > 0.0)))
                          - message: max must not be below min; 0 means no maximum
                            rule: "!has(self.min) || !has(self.max) || [quantity(string(self.max))].all(max, max.asApproximateFloat() == 0.0 || !max.isLessThan(quantity(string(self.min))))"
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set cpu, memory or ephemeral-storage under requests or limits
                    rule: >-
                      (has(self.requests) && (has(self.requests.cpu) || has(self.requests.memory) ||
                      has(self.requests.ephemeral__dash__storage))) || (has(self.limits) &&
                      (has(self.limits.cpu) || has(self.limits.memory) ||
                      has(self.limits.ephemeral__dash__storage)))
                maxItems: 8
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              growAfterSeconds:
                default: 30
                description: >-
                  For how long a value must be too low before it is raised, so that a burst of
                  nodes causes one resize. From 0 to 3600; defaults to 30.
                format: int64
                maximum: 3600.0
                minimum: 0.0
                type: integer
              headroom:
                default: 0.25
                description: >-
                  How much larger a cluster a resize provides for, as a fraction from 0 to 4.
                  With the default, 0.25, a resize at 100 nodes sets what 125 nodes need. More
                  headroom means fewer resizes.
                format: double
                maximum: 4.0
                minimum: 0.0
                type: number
              inputs:
                description: >-
                  Objects to count besides nodes, such as pods or services, at most 4. Use each
                  by its name under inputsPerStep.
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
              nodes:
                description: Which nodes count. By default all do, cordoned and NotReady ones too.
                properties:
                  allowEmpty:
                    default: false
                    description: "If true, counting no node is normal. By default it is taken for a mistake in the selector: the resizer shrinks nothing, and reports NoNodesCounted."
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
              onOOMKill:
                description: >-
                  What to do when a container is OOM-killed at a memory limit that the resizer
                  manages. Raise, the default, raises the limit by half, with a factor on its
                  formula. The factor reaches 4 at most, and lasts until you edit the formula's base, step
                  or terms. Report only reports the kill.
                enum:
                - Raise
                - Report
                - null
                type: string
              pin:
                description: >-
                  Amounts to set at once and keep, as in an incident. A pin beats the formulas,
                  min, max, the timers and a contest, but not what Kubernetes would refuse. When it
                  ends, the shrink timer starts, also for a value above its max.
                properties:
                  containers:
                    additionalProperties:
                      properties:
                        limits:
                          description: The limits to pin. A managed request is lowered to its limit.
                          properties:
                            cpu:
                              description: CPU, such as 500m.
                              maxLength: 63
                              minimum: 1.0
                              pattern: ^(0*[1-9][0-9]*\.?[0-9]*|0*\.0*[1-9][0-9]*)m?$
                              x-kubernetes-int-or-string: true
                            ephemeral-storage:
                              description: Ephemeral storage, such as 10Gi.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "must be above 0, and not less than a byte: m means a thousandth"
                                rule: "type(self) == int ? self > 0 : quantity(self).asApproximateFloat() >= 1.0"
                            memory:
                              description: Memory, such as 2Gi.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "must be above 0, and not less than a byte: m means a thousandth"
                                rule: "type(self) == int ? self > 0 : quantity(self).asApproximateFloat() >= 1.0"
                          type: object
                        requests:
                          description: The requests to pin. A managed limit is raised to its request.
                          properties:
                            cpu:
                              description: CPU, such as 500m.
                              maxLength: 63
                              minimum: 1.0
                              pattern: ^(0*[1-9][0-9]*\.?[0-9]*|0*\.0*[1-9][0-9]*)m?$
                              x-kubernetes-int-or-string: true
                            ephemeral-storage:
                              description: Ephemeral storage, such as 10Gi.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "must be above 0, and not less than a byte: m means a thousandth"
                                rule: "type(self) == int ? self > 0 : quantity(self).asApproximateFloat() >= 1.0"
                            memory:
                              description: Memory, such as 2Gi.
                              maxLength: 63
                              minimum: 0.0
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: "must be above 0, and not less than a byte: m means a thousandth"
                                rule: "type(self) == int ? self > 0 : quantity(self).asApproximateFloat() >= 1.0"
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: set cpu, memory or ephemeral-storage under requests or limits
                        rule: >-
                          (has(self.requests) && (has(self.requests.cpu) || has(self.requests.memory) ||
                          has(self.requests.ephemeral__dash__storage))) || (has(self.limits) &&
                          (has(self.limits.cpu) || has(self.limits.memory) ||
                          has(self.limits.ephemeral__dash__storage)))
                    description: "The amounts, by the name of a container in spec.containers, such as {metrics-server: {limits: {memory: 2Gi}}}. A value that has no formula stays as it is when the pin ends."
                    maxProperties: 8
                    minProperties: 1
                    type: object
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
                - containers
                type: object
              shrinkAfterSeconds:
                default: 86400
                description: >-
                  For how long a value must be too high before it is lowered. From 0 to 604800, a
                  week; defaults to 86400, a day.
                format: int64
                maximum: 604800.0
                minimum: 0.0
                type: integer
              suspend:
                default: false
                description: >-
                  If true, the resizer reports what it would set, but does not change the target.
                  Its timers start again when it resumes.
                type: boolean
              targetRef:
                description: The workload to resize, in the resizer's own namespace.
                properties:
                  apiVersion:
                    description: May be left out, as it is always apps/v1.
                    enum:
                    - apps/v1
                    type: string
                  kind:
                    default: Deployment
                    description: Deployment (the default), StatefulSet or DaemonSet.
                    enum:
                    - Deployment
                    - StatefulSet
                    - DaemonSet
                    type: string
                  name:
                    description: The target's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - name
                type: object
              updateMode:
                description: >-
                  How a new size reaches the pods. Rollout, the default, writes the pod template,
                  so the pods are replaced. InPlaceOrRollout resizes them while they run, and
                  writes the template only for growth that cannot be made so. It does not suit a
                  program that reads its limit only at its start, such as a JVM. Without the chart's
                  admission policies, it acts as Rollout.
                enum:
                - Rollout
                - InPlaceOrRollout
                - null
                type: string
            required:
            - containers
            - targetRef
            type: object
            x-kubernetes-validations:
            - message: >-
                an input is not used; name it under inputsPerStep with a number above 0, or
                remove it
              rule: "!has(self.inputs) || self.inputs.all(i, self.containers.exists(c, (has(c.requests) && ((has(c.requests.cpu) && has(c.requests.cpu.inputsPerStep) && i.name in c.requests.cpu.inputsPerStep && c.requests.cpu.inputsPerStep[i.name] > 0.0) || (has(c.requests.memory) && has(c.requests.memory.inputsPerStep) && i.name in c.requests.memory.inputsPerStep && c.requests.memory.inputsPerStep[i.name] > 0.0) || (has(c.requests.ephemeral__dash__storage) && has(c.requests.ephemeral__dash__storage.inputsPerStep) && i.name in c.requests.ephemeral__dash__storage.inputsPerStep && c.requests.ephemeral__dash__storage.inputsPerStep[i.name] > 0.0))) || (has(c.limits) && ((has(c.limits.cpu) && has(c.limits.cpu.inputsPerStep) && i.name in c.limits.cpu.inputsPerStep && c.limits.cpu.inputsPerStep[i.name] > 0.0) || (has(c.limits.memory) && has(c.limits.memory.inputsPerStep) && i.name in c.limits.memory.inputsPerStep && c.limits.memory.inputsPerStep[i.name] > 0.0) || (has(c.limits.ephemeral__dash__storage) && has(c.limits.ephemeral__dash__storage.inputsPerStep) && i.name in c.limits.ephemeral__dash__storage.inputsPerStep && c.limits.ephemeral__dash__storage.inputsPerStep[i.name] > 0.0)))))"
            - message: inputsPerStep names an input that is not in spec.inputs
              rule: "!self.containers.exists(c, (has(c.requests) && ((has(c.requests.cpu) && has(c.requests.cpu.inputsPerStep) && c.requests.cpu.inputsPerStep.exists(name, !has(self.inputs) || !self.inputs.exists(i, i.name == name))) || (has(c.requests.memory) && has(c.requests.memory.inputsPerStep) && c.requests.memory.inputsPerStep.exists(name, !has(self.inputs) || !self.inputs.exists(i, i.name == name))) || (has(c.requests.ephemeral__dash__storage) && has(c.requests.ephemeral__dash__storage.inputsPerStep) && c.requests.ephemeral__dash__storage.inputsPerStep.exists(name, !has(self.inputs) || !self.inputs.exists(i, i.name == name))))) || (has(c.limits) && ((has(c.limits.cpu) && has(c.limits.cpu.inputsPerStep) && c.limits.cpu.inputsPerStep.exists(name, !has(self.inputs) || !self.inputs.exists(i, i.name == name))) || (has(c.limits.memory) && has(c.limits.memory.inputsPerStep) && c.limits.memory.inputsPerStep.exists(name, !has(self.inputs) || !self.inputs.exists(i, i.name == name))) || (has(c.limits.ephemeral__dash__storage) && has(c.limits.ephemeral__dash__storage.inputsPerStep) && c.limits.ephemeral__dash__storage.inputsPerStep.exists(name, !has(self.inputs) || !self.inputs.exists(i, i.name == name))))))"
            - message: pin names a container that is not in spec.containers
              rule: "!has(self.pin) || self.pin.containers.all(name, self.containers.exists(c, c.name == name))"
          status:
            default:
              observedGeneration: -1
            description: What the resizer last saw and decided, and why.
            properties:
              conditions:
                description: >-
                  Ready says whether the resizer is doing its job. ScalingLimited says what holds
                  a value back. Stalled says that the spec must be fixed.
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
              cpu:
                description: "For kubectl get: the sum of the CPU requests in current, or of its CPU limits if it has no such request."
                maxLength: 63
                type: string
              current:
                additionalProperties:
                  additionalProperties:
                    additionalProperties:
                      maxLength: 63
                      type: string
                    maxProperties: 3
                    type: object
                  maxProperties: 2
                  type: object
                description: "The size in force: the managed values by container, then requests or limits, then resource. An absent request is its limit, or a LimitRange's default. During a resize, some pods still have the old ones."
                maxProperties: 8
                type: object
              explanation:
                description: How each value was worked out, and what the resizer is waiting for.
                maxLength: 65536
                type: string
              guard:
                description: What the guard goes by. It is present while guarded is true.
                properties:
                  uid:
                    description: The uid of the target.
                    maxLength: 63
                    type: string
                  values:
                    description: The managed and the pinned values.
                    items:
                      description: One request or limit, as the guard sees it.
                      properties:
                        container:
                          description: The container's name.
                          maxLength: 63
                          type: string
                        declared:
                          description: >-
                            The last amount that another writer set. A deploy that repeats it keeps the old
                            amount.
                          maxLength: 63
                          type: string
                        field:
                          description: requests or limits.
                          maxLength: 63
                          type: string
                        floor:
                          description: >-
                            The lowest amount that the operator would leave alone. A deploy of a lower one
                            keeps the old amount.
                          maxLength: 63
                          type: string
                        resource:
                          description: cpu, memory or ephemeral-storage.
                          maxLength: 63
                          type: string
                      required:
                      - container
                      - field
                      - floor
                      - resource
                      type: object
                    maxItems: 48
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - uid
                - values
                type: object
              guarded:
                description: >-
                  Whether the guard protects the target, so that a deploy does not reset the
                  managed values.
                type: boolean
              history:
                description: >-
                  Internal. The resizer's timers, kept here so that they survive a restart of the
                  operator.
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
              inputs:
                additionalProperties:
                  format: int64
                  type: integer
                description: The number of objects that each of spec.inputs counts, by the input's name.
                maxProperties: 4
                type: object
              lastResizeTime:
                description: When the resizer last changed the size.
                format: date-time
                maxLength: 63
                type: string
              memory:
                description: "For kubectl get: the sum of the memory requests in current, or of its memory limits if it has no such request."
                maxLength: 63
                type: string
              needed:
                additionalProperties:
                  additionalProperties:
                    additionalProperties:
                      maxLength: 63
                      type: string
                    maxProperties: 3
                    type: object
                  maxProperties: 2
                  type: object
                description: >-
                  What the formulas give for the cluster as it is, in the shape of current. A
                  value below this is raised, unless it is pinned.
                maxProperties: 8
                type: object
              newPods:
                description: >-
                  What an admission policy gives to the target's new pods, with updateMode
                  InPlaceOrRollout. It is absent while they need nothing but the template.
                properties:
                  kind:
                    description: The kind of the workload.
                    enum:
                    - Deployment
                    - StatefulSet
                    - DaemonSet
                    type: string
                  name:
                    description: The name of the workload.
                    maxLength: 317
                    type: string
                  values:
                    description: The values in which a new pod differs from the template.
                    items:
                      description: One request or limit of a new pod.
                      properties:
                        active:
                          description: >-
                            Whether the resizer is at work on this value. If so, a pod of another template
                            gets the higher of the two amounts. If not, it gets its template's.
                          type: boolean
                        amount:
                          description: What the pod gets.
                          maxLength: 63
                          type: string
                        container:
                          description: The container's name.
                          maxLength: 63
                          type: string
                        field:
                          description: requests or limits.
                          maxLength: 63
                          type: string
                        resource:
                          description: cpu, memory or ephemeral-storage.
                          maxLength: 63
                          type: string
                        template:
                          description: What it would get from the template, as the resizer last saw that.
                          maxLength: 63
                          type: string
                      required:
                      - active
                      - amount
                      - container
                      - field
                      - resource
                      type: object
                    maxItems: 48
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - kind
                - name
                - values
                type: object
              nextChangeTime:
                description: When the resizer will next change the size, if the cluster stays as it is.
                format: date-time
                maxLength: 63
                type: string
              nodes:
                description: The number of nodes that count. Cordoned and NotReady nodes count too.
                format: int64
                type: integer
              observedGeneration:
                default: -1
                description: >-
                  The generation of the spec that this status describes; -1 until the operator
                  has seen it.
                format: int64
                type: integer
              pods:
                description: >-
                  How many pods have the size in force. It is absent if the operator cannot see
                  them.
                properties:
                  resized:
                    description: Those that have started, and have the size in force.
                    format: int64
                    type: integer
                  total:
                    description: All of them.
                    format: int64
                    type: integer
                required:
                - resized
                - total
                type: object
              recommended:
                additionalProperties:
                  additionalProperties:
                    additionalProperties:
                      maxLength: 63
                      type: string
                    maxProperties: 3
                    type: object
                  maxProperties: 2
                  type: object
                description: >-
                  What the formulas give with headroom, or the pin, in the shape of current. This
                  is what a resize sets.
                maxProperties: 8
                type: object
              target:
                description: The target, as kind/name.
                maxLength: 317
                type: string
            type: object
        required:
        - spec
        title: ProportionalResizer with 147 fields
        type: object
    served: true
    storage: true
    subresources:
      status: {}
