//! Warnings of what a spec would do to real nodes and a real target.

use scaling_core::{
    LargestNode, NoNodes,
    resize::{self, Field},
};

use super::{change::Change, question::Question, target::Target};
use crate::{autoscaler::Spec, output};

/// `declared` are the target's containers, if the manifests have it.
pub(super) fn warn(question: &Question<'_>, declared: Option<&[String]>) {
    let autoscaler = question.autoscaler;
    let mut risks = Vec::new();
    match &autoscaler.spec {
        Spec::Scaler(spec) => {
            // With the target at hand, a runaway is an error instead.
            risks.extend(autoscaler.spec.runaway().filter(|_| question.target.is_none()));
            risks.extend(
                question.size.is_counted.then(|| emptiness(question, &spec.policy)).flatten(),
            );
        }
        Spec::Resizer(spec) => {
            risks.extend(missing_containers(question, &spec.policy, declared));
            risks.extend(lost_factors(question, &spec.policy));
            risks.extend(question.change.as_ref().and_then(Change::over_quota));
            if question.size.is_counted {
                risks.extend(of_sizes(question, &spec.policy));
            }
        }
    }
    // As after an incident, when a count is on its way back. That must not fail every other change.
    if !question.target.as_ref().is_some_and(Target::is_at_work) {
        risks.extend(question.change.iter().flat_map(Change::leaps));
    }
    risks.iter().for_each(|risk| output::warn(format_args!("{autoscaler}: {risk}")));
}

fn emptiness(question: &Question<'_>, policy: &scaling_core::Policy) -> Option<String> {
    let cause = match question.recommend(policy, &question.size.cluster).no_nodes()? {
        NoNodes::Counted => "no node counts; check spec.nodes",
        NoNodes::WithResource => {
            "no node that counts has the resource that the formula needs; check its name"
        }
        NoNodes::Placeable => "no node is placeable; check spec.placementLimit",
    };
    Some(cause.into())
}

fn missing_containers(
    question: &Question<'_>,
    policy: &resize::Policy,
    declared: Option<&[String]>,
) -> Vec<String> {
    let names = match &question.target {
        Some(Target::Resized(target)) => Some(&*target.containers),
        _ => declared,
    };
    let Some(names) = names else { return Vec::new() };
    let (target, only) = (question.autoscaler.spec.target(), names.join(", "));
    let warning = |name| {
        format!("{target} has no container {name}, only {only}, so nothing would be resized")
    };
    policy.missing_containers(names).into_iter().map(warning).collect()
}

/// An edit that moves a factor into the formula is the remedy, and lowers nothing.
fn lost_factors(question: &Question<'_>, policy: &resize::Policy) -> Vec<String> {
    let (Some(Target::Resized(target)), Some(change)) = (&question.target, &question.change) else {
        return Vec::new();
    };
    let lost =
        target.lost_factors.iter().filter(|(key, _)| key.is_memory_limit() && change.lowers(key));
    let warning = |(key, factor)| {
        format!(
            "OOM kills have raised the formula of {} by a factor of {factor}, and this edit ends \
             that; put the factor into the new formula",
            policy.label(key),
        )
    };
    lost.map(warning).collect()
}

fn of_sizes(question: &Question<'_>, policy: &resize::Policy) -> Vec<String> {
    let size = &question.size.cluster;
    let bounded = question.resize(policy, size);
    let mut risks =
        Vec::from_iter(bounded.no_nodes().then(|| "no node counts; check spec.nodes".into()));
    risks.extend(bounded.blocked());

    // The operator lets a pin or a `max` outgrow the nodes, and trims headroom without a word.
    let mut boundless = size.clone();
    boundless.largest_node = LargestNode::default();
    let (wanted, allowed) =
        (question.resize(policy, &boundless).recommended(), bounded.recommended());
    for (key, &amount) in wanted.iter().filter(|(key, _)| key.field == Field::Requests) {
        let Some(node) = size.largest_node.of(key.resource.as_str()) else { continue };
        let label = policy.label(key);
        if amount > node {
            risks.push(format!("{label} {amount} fits no node, as the largest has {node}"));
        } else if allowed.get(key) < Some(&amount) && bounded.blocked().is_none() {
            risks.push(format!("{label} {amount} is nearly all of the largest node's {node}"));
        }
    }
    risks
}
