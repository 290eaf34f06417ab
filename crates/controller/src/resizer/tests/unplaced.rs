//! A StatefulSet's pod that finds no node, while the size in force is 100Mi.

use std::{sync::Arc, time::Duration};

use scaling_core::resize::{Field, Key, Phase, Pod, Resource, Values};

use crate::{
    clock::{Now, WakeAt},
    config::Timings,
    observe::{Member, PodStates},
    resizer::pod_queue::{Act, Leave, Plight, PodQueue},
};

const IN_ROLLOUTS: Leave<'_> = Leave {
    is_one_first: false,
    is_in_place: false,
    is_rolling_out: false,
    is_cramped: false,
    is_out_of_room: false,
    may_lower: true,
    may_evict: true,
    is_over_quota: false,
    unplaced: Some("web-0"),
};

fn memory(amount: &str) -> Values {
    let key = Key::new("server", Field::Requests, Resource::Memory);
    Values::from_iter([(key, amount.parse().unwrap())])
}

/// What is done about a pod that has just been created with this request.
fn act(queue: &mut PodQueue, request: &str, leave: &Leave<'_>, now: Now) -> Option<Act> {
    let mut pod = Pod::new(&memory(request).into(), &["server".into()]);
    pod.phase = Phase::Pending;
    let member = Member { uid: now.wall.to_string().into(), created: now.wall };
    let groups = vec![(Arc::new(pod), Arc::new([("web-0".into(), member)].into()))];
    let states = PodStates { groups, ..PodStates::default() };
    let survey = queue.survey(&states, memory("100Mi"), &Timings::default(), now.instant);
    let request = queue.next(&survey, leave, now.instant, &mut WakeAt::after(now))?;
    queue.note(&request, Ok(()), now.instant);
    Some(request.act)
}

#[test]
fn it_is_evicted_only_if_it_is_too_large_and_nothing_else_would_help() {
    let now = Now::at_noon();
    let first = |request, leave| {
        act(&mut PodQueue::new(&Timings::default(), now.instant), request, &leave, now)
    };
    assert!(matches!(first("200Mi", IN_ROLLOUTS), Some(Act::Evict(Plight::NoNode, _))));
    let in_place = Leave { is_in_place: true, ..IN_ROLLOUTS };
    assert!(matches!(first("200Mi", in_place), Some(Act::Resize(_))));
    assert!(first("100Mi", IN_ROLLOUTS).is_none() && first("50Mi", IN_ROLLOUTS).is_none());
    assert!(first("200Mi", Leave { unplaced: None, ..IN_ROLLOUTS }).is_none());
}

#[test]
fn a_replacement_that_admission_makes_as_large_is_left_alone() {
    let now = Now::at_noon();
    let mut queue = PodQueue::new(&Timings::default(), now.instant);
    assert!(act(&mut queue, "200Mi", &IN_ROLLOUTS, now).is_some());
    assert!(act(&mut queue, "200Mi", &IN_ROLLOUTS, now + Duration::from_secs(3600)).is_none());
}
