# Keeps a scaler's count, or an autoscaler's floor, through a deploy.
matchConstraints:
  resourceRules:
    - {operations: [UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments, replicasets, statefulsets]}
    - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [replicationcontrollers]}
    # The API server cannot convert an HPA for a policy, so both versions are named.
    - {operations: [UPDATE], apiGroups: [autoscaling], apiVersions: [v1, v2], resources: [horizontalpodautoscalers]}
    - {operations: [UPDATE], apiGroups: [keda.sh], apiVersions: [v1alpha1], resources: [scaledobjects]}
matchConditions:
  - name: count-changes
    expression: "['replicas', 'minReplicas', 'minReplicaCount'].exists(field, object.spec[?field] != oldObject.spec[?field])"
variables:
  - name: field
    expression: "{'HorizontalPodAutoscaler': 'minReplicas', 'ScaledObject': 'minReplicaCount'}[?request.kind.kind].orValue('replicas')"
  - name: old
    expression: int(oldObject.spec[?variables.field].orValue(0))
  - name: new
    expression: int(object.spec[?variables.field].orValue(0))
  - name: isCut
    expression: variables.new < variables.old && variables.new < params.status.guard.floor
  - name: isRepeat
    expression: params.status.guard.?declared == optional.of(variables.new) && variables.old >= params.status.guard.floor
  # Kubernetes turns a removed count into 1 before any policy sees it.
  - name: isRemovalAtZero
    expression: variables.field != 'minReplicaCount' && variables.new == 1 && variables.old == 0 && params.status.guard.floor == 0
  # The same deploy may lower an autoscaler's maximum. KEDA's is 100 by default.
  - name: kept
    expression: |-
      variables.field == 'replicas' ? variables.old :
      [variables.old, int(object.spec.?maxReplicas.or(object.spec.?maxReplicaCount).orValue(100))].min()
  # Only some metrics and triggers allow a floor of 0.
  - name: allowsZero
    expression: |-
      [request.kind.group, request.kind.version] != ['autoscaling', 'v1'] &&
      ['metrics', 'triggers'].all(field, object.spec[?field] == oldObject.spec[?field])
  - name: isValid
    expression: variables.kept > object.spec.?idleReplicaCount.orValue(-1) && (variables.kept > 0 || variables.allowsZero)
  - name: keeps
    expression: (variables.isCut || variables.isRepeat || variables.isRemovalAtZero) && variables.isValid
mutations:
  # A writer that is overruled must not own the count, or the next server-side apply would conflict with it.
  - patchType: JSONPatch
    jsonPatch:
      expression: |-
        object.metadata.?managedFields.orValue([]).transformList(i, entry,
          variables.keeps && entry.operation == 'Update' && entry.fieldsV1[?'f:spec'][?'f:' + variables.field].hasValue(),
          JSONPatch{op: 'remove', path: '/metadata/managedFields/' + string(i) + '/fieldsV1/f:spec/f:' + variables.field})
  - patchType: JSONPatch
    jsonPatch:
      expression: "variables.keeps ? [JSONPatch{op: 'add', path: '/spec/' + variables.field, value: variables.kept}] : []"
