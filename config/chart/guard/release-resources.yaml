# Leaves the requests and limits that the operator writes with no owner, so that a server-side apply meets no conflict.
matchConstraints:
  resourceRules:
    - {operations: [UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [daemonsets, deployments, statefulsets]}
matchConditions:
  - name: has-owners
    expression: has(object.metadata.managedFields)
mutations:
  # The entry for /scale is a scaler's, which may not be guarded.
  - patchType: JSONPatch
    jsonPatch:
      expression: |-
        object.metadata.managedFields.transformList(i, entry, entry.manager == 'proportional-scaler' && !has(entry.subresource),
          JSONPatch{op: 'remove', path: '/metadata/managedFields/' + string(i)})
