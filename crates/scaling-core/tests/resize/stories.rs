//! One story for each rule.

mod admission;
mod bounds;
mod doubt;
mod going_back;
mod growing;
mod in_place;
mod oom;
mod other_writers;
mod pin;
mod quota;
mod runnable;
mod shrinking;

use scaling_core::resize::{Order, Pods};

use crate::resizer::{DAY, HOUR, Resizer, instant};

const NOTHING: [&str; 0] = [];
const GROWN: &str = "30: memory 1035Mi";
const SURGING: Order = Order::OneStartsFirst { keeps_all_pods_up_to: 3 };
const WELL: Pods<'_> = Pods { wanted: 3, available: 3, are_changing: false, obstacle: None };

#[test]
fn the_worked_table_holds() {
    for (nodes, writes) in [
        (80, &NOTHING[..]),
        (125, &NOTHING),
        (126, &["30: memory 667Mi"]),
        (79, &["86400: memory 431Mi"]),
    ] {
        assert_eq!(Resizer::at_rest().nodes(nodes).wait(30 * DAY).log(), writes, "{nodes} nodes");
    }
}

#[test]
fn a_month_of_daily_swings_is_one_rollout() {
    let month = |resizer: &mut Resizer| {
        for hour in 0..30 * 24 {
            let from_midnight = (hour % 24_u64).min(24 - hour % 24);
            resizer.nodes(60 + 80 * from_midnight / 12).wait(HOUR);
        }
        resizer.log()
    };
    assert_eq!(month(&mut Resizer::at_rest()), ["36030: memory 667Mi"]);

    let mut undamped = Resizer::at_rest();
    undamped.policy = undamped.policy.undamped();
    assert_eq!(month(&mut undamped).len(), 30 * 24);
}

#[test]
fn a_timer_from_the_future_starts_again_now() {
    let mut resizer = Resizer::at_rest();
    resizer.clock = 400 * DAY;
    resizer.nodes(50).settle();
    resizer.clock = 0;
    assert_eq!(resizer.wait(2 * DAY).log(), ["86400: memory 287Mi"]);
}

#[test]
fn setting_the_wall_clock_neither_ends_a_wait_nor_prolongs_it() {
    for step in [-2 * DAY, 2 * DAY] {
        let mut resizer = Resizer::at_rest();
        resizer.nodes(50).wait(HOUR).wall_offset = step;
        assert_eq!(resizer.decide().next_change(), Some(instant(DAY + step)));
        assert_eq!(resizer.wait(7 * DAY).log(), ["86400: memory 287Mi"]);
    }
}
