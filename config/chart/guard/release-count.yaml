# Leaves the count that the operator writes with no owner, so that a server-side apply meets no conflict.
matchConstraints:
  resourceRules:
    - {operations: [UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments/scale, replicasets/scale, statefulsets/scale]}
    - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [replicationcontrollers/scale]}
    - {operations: [UPDATE], apiGroups: [autoscaling], apiVersions: [v2], resources: [horizontalpodautoscalers]}
    - {operations: [UPDATE], apiGroups: [keda.sh], apiVersions: [v1alpha1], resources: [scaledobjects]}
matchConditions:
  - name: has-owners
    expression: has(object.metadata.managedFields)
mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: |-
        request.kind.kind == 'Scale'
        ? [JSONPatch{op: 'remove', path: '/metadata/managedFields'}]
        : object.metadata.managedFields.transformList(i, entry, entry.manager == 'proportional-scaler',
            JSONPatch{op: 'remove', path: '/metadata/managedFields/' + string(i)})
