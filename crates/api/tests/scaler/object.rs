//! The typed `ProportionalScaler` that users' programs hold.

use kube::Resource;
use proportional_scaler_api::ProportionalScaler;
use serde_json::{Value, json};

#[test]
fn it_addresses_the_resource() {
    let path = "/apis/autoscaling.proportional.dev/v1/namespaces/dns/proportionalscalers";
    assert_eq!(ProportionalScaler::url_path(&(), Some("dns")), path);
}

#[test]
fn a_bad_spec_or_a_field_from_a_later_release_is_still_read() {
    let mut stored: Value =
        serde_json::from_str(include_str!("../fixtures/stored-v1.json")).unwrap();
    stored["spec"]["linear"]["newField"] = true.into();
    stored["spec"]["behavior"]["scaleUp"]["tolerance"] = json!(["much"]);
    stored["status"]["newField"] = true.into();

    let scaler: ProportionalScaler = serde_json::from_value(stored).unwrap();
    assert_eq!(scaler.status.as_ref().unwrap().desired_replicas, Some(24));
    assert_eq!(scaler.parse_spec().unwrap_err().field, "spec.behavior.scaleUp.tolerance");
}
