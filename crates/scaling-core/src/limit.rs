//! What can limit a count or an amount.

/// The largest count that a spec may name. Computed counts saturate here.
pub const MAX_REPLICAS: u32 = 1_000_000;

/// The kind of setting that makes the count differ from what the formula alone gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LimitReason {
    /// The change in cluster size is within tolerance.
    Tolerance,
    /// The scale-up window.
    ScaleUpStabilized,
    /// The scale-down window, or a node that has just stopped being Ready.
    ScaleDownStabilized,
    /// A scale-up policy.
    ScaleUpLimit,
    /// A scale-down policy, or data that is not safe to scale down on, such as a stale watch.
    ScaleDownLimit,
    /// A floor other than a schedule's.
    Minimum,
    /// A ceiling other than a schedule's.
    Maximum,
    /// An active schedule.
    Schedule,
    /// The placement limit.
    PlacementLimit,
    /// The pin.
    Pinned,
}

impl LimitReason {
    /// The name of the reason in the `ScalingLimited` condition.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Tolerance => "Tolerance",
            Self::ScaleUpStabilized => "ScaleUpStabilized",
            Self::ScaleDownStabilized => "ScaleDownStabilized",
            Self::ScaleUpLimit => "ScaleUpLimit",
            Self::ScaleDownLimit => "ScaleDownLimit",
            Self::Minimum => "Minimum",
            Self::Maximum => "Maximum",
            Self::Schedule => "Schedule",
            Self::PlacementLimit => "PlacementLimit",
            Self::Pinned => "Pinned",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_and_the_reasons_keep_their_values() {
        use LimitReason::*;
        assert_eq!(MAX_REPLICAS, 1_000_000);
        for (reason, name) in [
            (Tolerance, "Tolerance"),
            (ScaleUpStabilized, "ScaleUpStabilized"),
            (ScaleDownStabilized, "ScaleDownStabilized"),
            (ScaleUpLimit, "ScaleUpLimit"),
            (ScaleDownLimit, "ScaleDownLimit"),
            (Minimum, "Minimum"),
            (Maximum, "Maximum"),
            (Schedule, "Schedule"),
            (PlacementLimit, "PlacementLimit"),
            (Pinned, "Pinned"),
        ] {
            assert_eq!(reason.as_str(), name);
        }
    }
}
