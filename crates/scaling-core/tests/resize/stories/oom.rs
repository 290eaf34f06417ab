//! Containers that are killed at their memory limit.

use scaling_core::resize::{Formula, Headroom, Kill, Obstacle, Pods, Verdict};

use crate::resizer::{DAY, Resizer, between, constant, instant, key, memory, quantity};

const LIMIT: &str = "memory limit";

impl Resizer {
    /// Returns the verdict, once the writes that follow are made.
    fn kill_at(&mut self, limit: &str) -> Verdict {
        self.settle();
        let kill = Kill { key: key(LIMIT), limit: quantity(limit), at: instant(self.clock) };
        let (history, cluster) =
            (self.history.as_mut().unwrap(), (Some(&self.size), &self.workload));
        let verdict = history.note_kill(&kill, &self.policy, cluster, instant(self.clock));
        self.follow();
        verdict
    }

    fn follow(&mut self) -> &mut Self {
        self.workload = self.history.as_mut().unwrap().follow(&self.policy, &self.workload, None);
        self.wait(0)
    }
}

fn limited(formula: Formula, limit: &str) -> Resizer {
    Resizer::new(&[(LIMIT, formula)], &[("memory", "10Mi"), (LIMIT, limit)])
}

#[test]
fn the_limit_goes_at_once_to_half_as_much_again_wherever_it_stood_and_stays() {
    for (headroom, limit, raised) in [
        (0.25, "436Mi", "654Mi"),
        (0.25, "535Mi", "803Mi"),
        (0.25, "660Mi", "990Mi"),
        (1.0, "436Mi", "654Mi"),
    ] {
        let mut resizer = limited(memory(), limit);
        resizer.policy.headroom = Headroom::new(headroom).unwrap();
        assert_eq!(resizer.kill_at(limit), Verdict::Raised(quantity(raised)));
        assert!(matches!(resizer.kill_at(limit), Verdict::BelowNeeded(_)));
        assert_eq!(
            resizer.restart().follow().wait(7 * DAY).log(),
            [format!("0: {LIMIT} {raised}")]
        );
    }
}

#[test]
fn the_factor_stops_at_four_and_a_max_still_holds() {
    for (formula, limits) in [
        (constant("40Mi"), &["40Mi", "60Mi", "90Mi", "135Mi", "160Mi"][..]),
        (memory(), &["535Mi", "803Mi", "1205Mi", "1808Mi", "2140Mi"]),
        (between(constant("10Mi"), "40Mi", "70Mi"), &["40Mi", "60Mi", "70Mi"]),
    ] {
        let mut resizer = limited(formula, limits[0]);
        for step in limits.windows(2) {
            assert_eq!(resizer.kill_at(step[0]), Verdict::Raised(quantity(step[1])));
        }
        assert_eq!(resizer.kill_at(limits[limits.len() - 1]), Verdict::Bounded);
        assert_eq!(resizer.log().len(), limits.len() - 1);
    }
}

#[test]
fn the_request_rises_only_if_it_equals_the_limit() {
    for (request, write) in
        [("40Mi", "0: memory 60Mi, memory limit 60Mi"), ("20Mi", "0: memory limit 60Mi")]
    {
        let formulas = [("memory", constant(request)), (LIMIT, constant("40Mi"))];
        let mut resizer = Resizer::new(&formulas, &[("memory", request), (LIMIT, "40Mi")]);
        resizer.kill_at("40Mi");
        assert_eq!(resizer.log(), [write]);
    }
}

#[test]
fn an_edit_of_the_formula_ends_the_factor_and_one_of_its_bounds_does_not() {
    let mut resizer = limited(constant("40Mi"), "40Mi");
    resizer.kill_at("40Mi");
    resizer.policy.formulas.insert(key(LIMIT), between(constant("40Mi"), "1Mi", "1Gi"));
    resizer.follow().wait(DAY).assert_says("x 1.5 since an OOM kill");
    resizer.policy.formulas.insert(key(LIMIT), constant("50Mi"));
    assert_eq!(resizer.follow().wait(DAY).log()[1..], ["172800: memory limit 50Mi"]);
}

#[test]
fn a_kill_below_what_is_needed_ends_the_wait_to_grow_and_blames_no_formula() {
    let mut resizer = limited(memory(), "535Mi");
    resizer.wait(1).nodes(200).wait(1);
    assert_eq!(resizer.kill_at("535Mi"), Verdict::BelowNeeded(quantity("835Mi")));
    assert_eq!(resizer.log(), ["2: memory limit 1035Mi"]);
}

#[test]
fn a_kill_puts_off_a_shrink_even_where_it_raises_nothing() {
    let mut resizer = limited(constant("40Mi"), "1Gi");
    assert_eq!(resizer.wait(DAY - 1).kill_at("1Gi"), Verdict::Bounded);
    assert_eq!(resizer.wait(DAY - 1).log(), [""; 0]);
}

#[test]
fn a_kill_says_so_if_a_pin_an_empty_cluster_or_a_setback_is_in_the_way() {
    assert_eq!(
        limited(memory(), "535Mi").pin(&[(LIMIT, "535Mi")], None).kill_at("535Mi"),
        Verdict::Pinned
    );
    assert_eq!(limited(memory(), "535Mi").nodes(0).kill_at("535Mi"), Verdict::Uncounted);

    let mut resizer = limited(constant("40Mi"), "40Mi");
    resizer.pods = Some(Pods { wanted: 1, available: 0, are_changing: true, obstacle: None });
    resizer.kill_at("40Mi");
    let obstacle = Some(Obstacle::Refused("exceeded quota"));
    resizer.pods = Some(Pods { wanted: 1, available: 0, are_changing: false, obstacle });
    assert_eq!(resizer.wait(60).kill_at("40Mi"), Verdict::TakenBack);
}
