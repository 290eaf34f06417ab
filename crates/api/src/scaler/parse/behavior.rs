//! `spec.behavior`.

use scaling_core::{Behavior, Quantity, Rate, RatePolicy, Rules, Select, Tolerance, Window};
use serde_json::Value;

use crate::{
    InvalidSpec,
    parse::{FieldPath, Syntax},
    scaler::spec as schema,
    spec::MAX_LABEL_LENGTH,
};

const FRACTION: &str = "a fraction below 1; write 5% as 0.05 or 50m";
static TOLERANCE: Syntax = Syntax::new(schema::TOLERANCE_PATTERN, MAX_LABEL_LENGTH, FRACTION);

pub(super) fn parse(spec: schema::Behavior, at: &FieldPath) -> Result<Behavior, InvalidSpec> {
    Ok(Behavior {
        up: rules(spec.scale_up, schema::DEFAULT_UP_WINDOW, &at.child("scaleUp"))?,
        down: rules(spec.scale_down, schema::DEFAULT_DOWN_WINDOW, &at.child("scaleDown"))?,
    })
}

fn rules(spec: schema::Rules, default_window: i32, at: &FieldPath) -> Result<Rules, InvalidSpec> {
    let tolerance = spec.tolerance.map(|value| tolerance(&value, &at.child("tolerance")));
    let window =
        Window::from_secs(spec.stabilization_window_seconds.unwrap_or(default_window).into());
    Ok(Rules {
        tolerance: tolerance.transpose()?.unwrap_or_default(),
        window: at.child("stabilizationWindowSeconds").check(window)?,
        select: match spec.select_policy {
            schema::SelectPolicy::Max => Select::Max,
            schema::SelectPolicy::Min => Select::Min,
            schema::SelectPolicy::Disabled => Select::Disabled,
        },
        policies: at.child("policies").list(spec.policies, schema::MAX_POLICIES, policy)?,
    })
}

fn tolerance(value: &Value, at: &FieldPath) -> Result<Tolerance, InvalidSpec> {
    let fraction = match value {
        Value::String(text) => {
            TOLERANCE.check(text, at)?;
            at.check(text.parse::<Quantity>())?.as_f64()
        }
        other => other.as_f64().ok_or_else(|| at.invalid(format_args!("must be {FRACTION}")))?,
    };
    at.check(Tolerance::new(fraction))
}

fn policy(spec: schema::RatePolicy, at: &FieldPath) -> Result<RatePolicy, InvalidSpec> {
    let rate = match spec.rate {
        schema::Rate::Pods => Rate::Pods,
        schema::Rate::Percent => Rate::Percent,
    };
    at.check(RatePolicy::new(rate, spec.value, spec.period_seconds.into()))
}
