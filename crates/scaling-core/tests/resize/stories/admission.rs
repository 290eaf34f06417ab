//! Admission that changes what we write, as GKE Autopilot does.

use scaling_core::resize::Values;

use crate::resizer::{DAY, Resizer, between, key, memory, per_node, quantity};

fn to_a_gibibyte(values: &mut Values) {
    values.insert(key("memory"), quantity("1Gi"));
}

fn to_256_mebibytes(values: &mut Values) {
    values.insert(key("memory"), quantity("256Mi"));
}

#[test]
fn its_amount_is_accepted_until_the_recommendation_changes() {
    for (admission, floor) in [(to_a_gibibyte as fn(&mut _), "435Mi"), (to_256_mebibytes, "256Mi")]
    {
        let mut resizer = Resizer::new(&[("memory", between(memory(), "300Mi", "900Mi"))], &[]);
        resizer.admission = admission;
        assert_eq!(resizer.wait(DAY).restart().wait(30 * DAY).log(), ["0: memory 535Mi"]);
        resizer.assert_says("Admission set memory to ");
        assert_eq!(resizer.floors(), format!("memory {floor}"));
        assert_eq!(resizer.nodes(101).wait(30 * DAY).log().len(), 2);
    }
}

#[test]
fn so_is_its_change_to_a_value_that_we_did_not_write() {
    let formulas = [("cpu", per_node("0", "1m")), ("memory", memory())];
    let mut resizer = Resizer::new(&formulas, &[("memory", "535Mi")]);
    resizer.admission = to_a_gibibyte;
    assert_eq!(resizer.wait(30 * DAY).log(), ["0: cpu 125m"]);
}

#[test]
fn resets_of_its_amount_make_a_contest() {
    let mut resizer = Resizer::new(&[("memory", memory())], &[]);
    resizer.admission = to_a_gibibyte;
    for _ in 0..8 {
        resizer.wait(60).edit("memory", "100Mi");
    }
    assert!(resizer.wait(0).decide().is_contested());
    assert_eq!(resizer.log().len(), 3);
}
