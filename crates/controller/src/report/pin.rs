//! The events of a pin's start, removal and expiry.

use std::fmt::Display;

use jiff::Timestamp;
use proportional_scaler_api::Condition;
use scaling_core::LimitReason;

use super::event_writer::Notice;

/// A spec's pin: what it holds the target at, in words, and when it ends.
pub(crate) type PinText = (String, Option<Timestamp>);

pub(crate) enum PinChanges {
    Unpinned,
    /// The last leader has announced the pin of this generation.
    Inherited(i64),
    Pinned(PinText),
}

impl PinChanges {
    /// `stored` are the conditions that the last leader left.
    pub(crate) fn new(stored: &[Condition]) -> Self {
        let pinned = stored.iter().find(|it| it.reason == LimitReason::Pinned.as_str());
        pinned.map_or(Self::Unpinned, |it| Self::Inherited(it.observed_generation))
    }

    /// Takes the pin of a spec, expired or not, and returns what there is to announce.
    pub(crate) fn note(
        &mut self,
        pin: Option<PinText>,
        generation: i64,
        target: &impl Display,
        now: Timestamp,
    ) -> Option<Notice> {
        let (reason, cause) = match pin {
            Some(pin) if pin.1.is_none_or(|until| now < until) => {
                return self.start(pin, generation, target);
            }
            Some(_) => ("PinExpired", "has expired"),
            None => ("Unpinned", "was removed"),
        };
        let was_pinned = !matches!(std::mem::replace(self, Self::Unpinned), Self::Unpinned);
        let message = || format!("the pin {cause}, so {target} follows the cluster again");
        was_pinned.then(|| Notice::normal(reason, message()))
    }

    fn start(&mut self, pin: PinText, generation: i64, target: &impl Display) -> Option<Notice> {
        let is_known = match self {
            Self::Unpinned => false,
            Self::Inherited(announced) => *announced == generation,
            Self::Pinned(announced) => *announced == pin,
        };
        let notice = (!is_known).then(|| {
            let end = pin.1.map_or("spec.pin is removed".into(), |until| until.to_string());
            Notice::normal("Pinned", format!("pinned {target} at {} until {end}", pin.0))
        });
        *self = Self::Pinned(pin);
        notice
    }
}
