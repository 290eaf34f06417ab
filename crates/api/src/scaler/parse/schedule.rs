//! An entry of `spec.schedules`.

use jiff::{
    SignedDuration, Span, SpanRelativeTo, Timestamp, civil::DateTime, fmt::temporal::Pieces,
    tz::TimeZone,
};
use scaling_core::{Schedule, Start};

use crate::{
    InvalidSpec,
    parse::{FieldPath, Syntax},
    scaler::spec as schema,
    spec::{MAX_LABEL_LENGTH, MAX_NAME_LENGTH},
};

static NAME: Syntax = Syntax::new(r"(?s).", MAX_LABEL_LENGTH, "a name");
static START: Syntax = Syntax::new(r"\S", MAX_NAME_LENGTH, "a cron line or an instant");

pub(super) fn parse(spec: schema::Schedule, at: &FieldPath) -> Result<Schedule, InvalidSpec> {
    NAME.check(&spec.name, &at.child("name"))?;
    let (min, max) = at.replica_range(spec.min_replicas, spec.max_replicas)?;
    if min.is_none() && max.is_none() {
        return Err(at.invalid("set minReplicas, maxReplicas or both"));
    }
    let start = start(&spec, at)?;
    let duration = duration(&spec.duration, &at.child("duration"))?;
    let mut schedule = at.child("duration").check(Schedule::new(spec.name, start, duration))?;
    (schedule.min_replicas, schedule.max_replicas) = (min, max);
    Ok(schedule)
}

fn start(spec: &schema::Schedule, at: &FieldPath) -> Result<Start, InvalidSpec> {
    let (text, zone_name) = (spec.start.trim(), &spec.time_zone);
    START.check(&spec.start, &at.child("start"))?;
    let zone =
        TimeZone::get(zone_name).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
            let problem = format!("{zone_name:?} is not an IANA time zone, such as Asia/Tokyo");
            at.child("timeZone").invalid(problem)
        })?;
    let Ok(instant) = text.parse::<Timestamp>() else {
        if text.parse::<DateTime>().is_ok() {
            let problem = format!("{text:?} needs its offset from UTC, such as Z or +09:00");
            return Err(at.child("start").invalid(problem));
        }
        return at.child("start").check(Start::cron(text, zone));
    };

    // An instant has its own offset. A zone that disagrees means one of the two is a mistake.
    let written = Pieces::parse(text).ok().and_then(|pieces| pieces.to_numeric_offset());
    let expected = zone.to_offset(instant);
    if zone_name != "UTC" && written != Some(expected) {
        return Err(at.child("timeZone").invalid(format_args!(
            "{zone_name} is at {expected} at that instant, which is not the offset in start; \
             correct the offset or remove timeZone"
        )));
    }
    Ok(Start::once(instant))
}

fn duration(text: &str, at: &FieldPath) -> Result<SignedDuration, InvalidSpec> {
    // Units may be in capitals, as in `2H`. The exception is `5M`, which could be minutes or months.
    let is_ambiguous = text.ends_with('M') && text.matches(char::is_alphabetic).count() == 1;
    let spelled = if is_ambiguous { text.into() } else { text.to_lowercase() };
    let span = spelled.parse::<Span>().ok().filter(|_| text.len() <= MAX_LABEL_LENGTH);
    span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok())
        .ok_or_else(|| at.invalid(format_args!("{text:?} is not a duration, such as 9h30m or 2d")))
}
