//! The admission policies that keep a deploy from resetting what we manage.

/// The field managers of changes by hand, which the policies let through. The last is the one
/// that docs/incidents.md gives.
const BY_HAND: [&str; 4] = ["kubectl-edit", "kubectl-patch", "kubectl-set", "incident"];

/// What the policies can do for one object. They act on its stored status.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Guard {
    #[default]
    NotInstalled,
    /// The stored status does not say, as under an older CRD, which prunes the field.
    Unstated,
    Off,
    On,
}

impl Guard {
    /// Where the policies are installed, and this is the stored `status.guarded`.
    pub(crate) fn installed(guarded: Option<bool>) -> Self {
        guarded.map_or(Self::Unstated, |guarded| if guarded { Self::On } else { Self::Off })
    }

    pub(crate) fn is_installed(self) -> bool {
        self != Self::NotInstalled
    }

    pub(crate) fn is_on(self) -> bool {
        self == Self::On
    }

    /// For the Warning about a reset. `writer` is its field manager, if that is known.
    pub(crate) fn why_it_did_not_act(self, writer: Option<&str>) -> &'static str {
        match (self, writer) {
            (Self::NotInstalled, _) => "the guard is not installed; see docs/guides/gitops.md",
            (Self::Unstated, _) => "the guard needs the current CRDs; see docs/guides/upgrade.md",
            (Self::Off, _) => "the target was not guarded yet",
            (Self::On, Some(writer)) if BY_HAND.contains(&writer) => {
                "the guard lets a change by hand through; use spec.pin to make it stay"
            }
            (Self::On, Some(_)) => "an API server skips the guard for 30 s after it starts",
            (Self::On, None) => {
                "the guard lets /scale and changes by hand through, and an API server skips it for \
                 30 s after it starts; use spec.pin to make a change stay"
            }
        }
    }
}
