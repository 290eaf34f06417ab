# Keeps a resizer's requests and limits through a deploy. It also leaves those that the operator writes with no owner, so that a
# server-side apply meets no conflict. A second policy for that would double what each resizer adds to an update.
matchConstraints:
  resourceRules:
    - {operations: [UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [daemonsets, deployments, statefulsets]}
matchConditions:
  - name: ours-or-pod-changes
    expression: request.options.?fieldManager.orValue('') == 'proportional-scaler' || object.spec.template.spec != oldObject.spec.template.spec
variables:
  - name: isOurs
    expression: request.options.?fieldManager.orValue('') == 'proportional-scaler'
  - name: pod
    expression: object.spec.template.spec
  - name: oldPod
    expression: oldObject.spec.template.spec
  # The next three are by the container's name.
  - name: old
    expression: (variables.oldPod.containers + variables.oldPod.?initContainers.orValue([])).transformMapEntry(_, c, {c.name:c})
  - name: new
    expression: (variables.pod.containers + variables.pod.?initContainers.orValue([])).transformMapEntry(_, c, {c.name:c})
  - name: path
    expression: |-
      variables.new.transformMap(_, c, c in variables.pod.containers
        ? '/spec/template/spec/containers/%d/resources'.format([variables.pod.containers.indexOf(c)])
        : '/spec/template/spec/initContainers/%d/resources'.format([variables.pod.initContainers.indexOf(c)]))
  # The managed values that were set, in containers that remain. To remove one is to cut it to 0.
  - name: values
    expression: |-
      params.status.guard.values
        .filter(v, v.container in variables.new && variables.old[?v.container].resources[?v.field][?v.resource].hasValue())
        .map(v, {
          'container': v.container, 'field': v.field, 'resource': v.resource, 'floor': v.floor, 'declared': dyn(v.?declared),
          'old': variables.old[v.container].resources[v.field][v.resource],
          'new': dyn(variables.new[v.container].resources[?v.field][?v.resource].orValue('0')),
          'counterpart': dyn(variables.new[v.container].resources[?v.field == 'limits' ? 'requests' : 'limits'][?v.resource])
        })
  # Those that are cut, or that repeat what was declared before.
  - name: kept
    expression: |-
      variables.values.filter(v, !variables.isOurs && (
        [v.old, v.floor].all(amount, quantity(v.new).isLessThan(quantity(amount))) ||
        quantity(v.new) == quantity(v.declared.orValue(v.old)) && !quantity(v.old).isLessThan(quantity(v.floor))))
  # A request may not pass its limit, so a value that is kept without its counterpart stops there.
  - name: amounts
    expression: |-
      variables.kept.map(v,
        variables.kept.exists_one(k, k.container == v.container && k.resource == v.resource) &&
        quantity(v.old).compareTo(quantity(v.counterpart.orValue(v.old))) == (v.field == 'requests' ? 1 : -1)
        ? v.counterpart.value() : v.old)
  - name: hasOldShape
    expression: |-
      variables.pod.?resources == variables.oldPod.?resources &&
      variables.pod.containers.map(c, c.name) == variables.oldPod.containers.map(c, c.name) &&
      variables.new.all(name, c, name in variables.old && c.?restartPolicy == variables.old[name].?restartPolicy)
  # For each kept value, where managedFields says that a plain update owns it.
  - name: claims
    expression: |-
      variables.kept
        .map(v, ['f:' + variables.path[v.container].split('/')[4], 'k:{"name":"' + v.container + '"}', 'f:' + v.field, 'f:' + v.resource])
        .map(at, object.metadata.?managedFields.orValue([]).transformList(i, entry,
          entry.operation == 'Update' &&
            entry.fieldsV1[?'f:spec'][?'f:template'][?'f:spec'][?at[0]][?at[1]][?'f:resources'][?at[2]][?at[3]].hasValue(),
          string(i) + '/fieldsV1/f:spec/f:template/f:spec/' + at[0] + '/' + at[1] + '/f:resources/' + at[2] + '/' + at[3]))
mutations:
  # The entry for /scale is a scaler's, which may not be guarded.
  - patchType: JSONPatch
    jsonPatch:
      expression: |-
        object.metadata.?managedFields.orValue([]).transformList(i, entry,
          variables.isOurs && entry.manager == 'proportional-scaler' && !has(entry.subresource),
          JSONPatch{op: 'remove', path: '/metadata/managedFields/' + string(i)})
  # A writer that is overruled must not own the value, or the next server-side apply would conflict with it.
  - patchType: JSONPatch
    jsonPatch:
      expression: |-
        variables.claims.map(paths, paths.size() > 0, JSONPatch{op: 'remove', path: '/metadata/managedFields/' + paths[0]})
  # Pod-level resources bound the containers' sum, and only the old sum is known to fit. So such a pod
  # gets the patch only if that restores every container's resources: a failed test leaves it all out.
  - patchType: JSONPatch
    jsonPatch:
      expression: |-
        variables.isOurs || has(variables.pod.resources) && !variables.hasOldShape ? [] :
        variables.kept.map(v, !(v.field in variables.new[v.container].resources),
          JSONPatch{op: 'add', path: variables.path[v.container] + '/' + v.field, value: {}}) +
        variables.kept.transformList(i, v,
          JSONPatch{op: 'add', path: variables.path[v.container] + '/' + v.field + '/' + v.resource, value: variables.amounts[i]}) +
        variables.path.transformList(name, path, has(variables.pod.resources),
          JSONPatch{op: 'test', path: path, value: variables.old[name].resources})
