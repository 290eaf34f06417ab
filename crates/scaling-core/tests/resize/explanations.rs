//! The text of `status.explanation`.

use scaling_core::{
    Combine, Dimension, Term,
    resize::{Formula, Holdback},
};

use crate::resizer::{DAY, Resizer, between, memory, per_node, quantity};

fn stepped(terms: &[(Dimension, f64)]) -> Formula {
    let terms = terms.iter().map(|(dimension, per)| Term::new(dimension.clone(), *per).unwrap());
    Formula::new(quantity("80m"), quantity("20m"), terms.collect()).unwrap()
}

#[test]
fn each_formula_shows_its_sum_and_its_bound() {
    let mut summed = stepped(&[(Dimension::Cores, 400.0), (Dimension::Nodes, 50.0)]);
    summed.combine = Combine::Sum;
    let constant = Formula::new(quantity("1Gi"), quantity("0"), Vec::new()).unwrap();
    let nothing = Formula::new(quantity("0"), quantity("0"), Vec::new()).unwrap();
    for (formulas, text) in [
        (
            vec![("cpu", per_node("0", "0.5m")), ("sidecar memory limit", constant)],
            "server cpu: 100 nodes x 0.5m = 50m needed; 63m with 25% headroom. \
             sidecar memory limit: 1Gi needed",
        ),
        (
            vec![("cpu", between(stepped(&[(Dimension::Nodes, 10.0)]), "0", "300m"))],
            "cpu: 80m + 10 x 20m (100 nodes / 10 per step) = 280m needed; 300m with 25% headroom \
             (capped by max)",
        ),
        (
            vec![("cpu", between(summed, "1", "2"))],
            "cpu: 80m + 3 x 20m (sum of 400 cores / 400 per step, 100 nodes / 50 per step) = 140m, \
             so 1 needed (raised by min)",
        ),
        (
            vec![("memory", memory())],
            "memory: 35Mi + 100 nodes x 4Mi = 435Mi, so 300Mi needed (capped by the container's \
             limits.memory of 300Mi, which the resizer does not manage)",
        ),
        (
            vec![("memory limit", between(nothing, "900Mi", "1Gi"))],
            "memory limit: 900Mi needed (raised by min)",
        ),
        (
            vec![("cpu limit", per_node("0", "1m"))],
            "cpu limit: 100 nodes x 1m = 100m, so 250m needed (raised to the request)",
        ),
    ] {
        let resizer = Resizer::new(&formulas, &[("memory limit", "300Mi"), ("cpu", "250m")]);
        assert_eq!(resizer.decide().recommendation().to_string(), text);
    }
}

#[test]
fn each_wait_says_when_it_ends() {
    let mut resizer = Resizer::at_rest();
    assert_eq!(
        resizer.nodes(126).decide().to_string(),
        "memory: 35Mi + 126 nodes x 4Mi = 539Mi needed; 667Mi with 25% headroom. \
         Not growing until 2027-01-04T12:00:30Z (growAfterSeconds 30)"
    );
    let wait =
        |resizer: &Resizer| resizer.decide().to_string().split_once(". ").unwrap().1.to_owned();
    resizer.nodes(50).rolling_out = true;
    assert_eq!(
        wait(&resizer),
        "Not shrinking until 2027-01-05T12:00:00Z (shrinkAfterSeconds 86400)"
    );
    assert_eq!(
        wait(resizer.wait(DAY)),
        "Not shrinking until 2027-01-05T12:10:00Z (or until the rollout ends)"
    );
    assert_eq!(wait(resizer.nodes(0)), "Not shrinking or adding a limit (no node counts)");
}

#[test]
fn a_shrink_that_stops_above_the_recommendation_says_why() {
    let mut resizer = Resizer::at_rest();
    resizer.nodes(50).settle();
    resizer.nodes(10).rolling_out = true;
    resizer.wait(DAY).rolling_out = false;
    assert_eq!(
        resizer.decide().to_string(),
        "memory: 35Mi + 10 nodes x 4Mi = 75Mi needed; 87Mi with 25% headroom. \
         Lowering only to the highest amounts recommended during the wait"
    );
}

#[test]
fn a_setting_that_leaves_pods_at_their_old_size_is_named_while_it_does() {
    for (holdback, text) in [
        (Holdback::Paused, ". Pods keep their old size while the Deployment is paused"),
        (
            Holdback::OnDelete,
            ". Each pod keeps its old size until it is deleted (strategy OnDelete)",
        ),
        (Holdback::Partition(2), ". Pods below the partition of 2 keep their old size"),
    ] {
        let mut resizer = Resizer::at_rest();
        let plain = resizer.decide().to_string();
        resizer.workload.strategy.holdback = Some(holdback);
        assert_eq!(resizer.decide().to_string(), plain);
        resizer.rolling_out = true;
        assert_eq!(resizer.decide().to_string(), plain + text);
    }
}
