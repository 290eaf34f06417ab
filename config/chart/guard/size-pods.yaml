# Gives a new pod the size that a resizer has set on the running ones.
matchConstraints:
  resourceRules:
    - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}
matchConditions:
  - name: has-size
    expression: params.?status.?newPods.hasValue() && !has(params.metadata.deletionTimestamp)
  # Other workloads may carry the same labels. A ReplicaSet is named after its Deployment.
  - name: owner
    expression: |-
      params.?status.?newPods.optMap(target, object.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && owner.apiVersion == 'apps/v1' && (target.kind == 'Deployment'
          ? owner.kind == 'ReplicaSet' && owner.name == target.name + '-' + object.metadata.?labels[?'pod-template-hash'].orValue('')
          : owner.kind == target.kind && owner.name == target.name))).orValue(false)
  # Pod-level resources bound the containers' sum, which only the template is known to fit.
  - name: no-budget
    expression: "!has(object.spec.resources)"
variables:
  # The next two are by the container's name.
  - name: resources
    expression: (object.spec.containers + object.spec.?initContainers.orValue([])).transformMapEntry(_, c, {c.name:dyn(c.resources)})
  - name: path
    expression: |-
      variables.resources.transformMap(name, _, object.spec.containers.exists(c, c.name == name)
        ? '/spec/containers/%d/resources'.format([object.spec.containers.map(c, c.name).indexOf(name)])
        : '/spec/initContainers/%d/resources'.format([object.spec.initContainers.map(c, c.name).indexOf(name)]))
  # The status says so too, but only while the operator runs.
  - name: isSuspended
    expression: params.spec.?suspend.orValue(false)
  # An edit of the template wins, unless a resizer is at work that would raise the value again.
  - name: values
    expression: |-
      params.status.newPods.values.filter(v, v.container in variables.resources &&
        [quantity(variables.resources[v.container][?v.field][?v.resource].orValue('0'))].all(found,
          found == quantity(v.?template.orValue('0')) || v.active && !variables.isSuspended && found.isLessThan(quantity(v.amount))))
  # A request may not pass its limit, so a value that is set without its counterpart stops there.
  - name: amounts
    expression: |-
      variables.values.map(v,
        [variables.resources[v.container][?v.field == 'limits' ? 'requests' : 'limits'][?v.resource].orValue(v.amount)].map(counterpart,
          variables.values.exists_one(other, other.container == v.container && other.resource == v.resource) &&
          quantity(v.amount).compareTo(quantity(counterpart)) == (v.field == 'requests' ? 1 : -1) ? counterpart : v.amount)[0])
mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: |-
        variables.values.map(v, !(v.field in variables.resources[v.container]),
          JSONPatch{op: 'add', path: variables.path[v.container] + '/' + v.field, value: {}}) +
        variables.values.transformList(i, v,
          JSONPatch{op: 'add', path: variables.path[v.container] + '/' + v.field + '/' + v.resource, value: variables.amounts[i]})
