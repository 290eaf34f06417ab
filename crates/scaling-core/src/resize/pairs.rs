//! A request and its limit may each be within their own range, and still not go together.

use super::{Field, Key, Recommendation, Values};
use crate::Quantity;

/// Adjusts a write so that the value `key`, if it is a limit, suits its request afterwards.
pub(super) fn keep_valid(recommendation: &Recommendation<'_>, key: &Key, write: &mut Values) {
    let (workload, resource, other) = (recommendation.workload, key.resource, key.counterpart());
    let limit = write.get(key).copied().or(workload.effective(key));
    let Some(limit) = limit.filter(|_| key.field == Field::Limits) else { return };
    let ratio = workload.ratio(resource).map(|(ratio, _)| ratio);
    let is_managed = recommendation.amounts.get(&other).is_some_and(|it| it.block.is_none());

    if let Some(request) = write.get(&other).copied().or(workload.stated(&other)) {
        let ratio = ratio.filter(|_| request > Quantity::default());
        let greatest = ratio.map_or(limit, |ratio| resource.greatest_limit(request, ratio));
        write.insert(key.clone(), limit.clamp(request, greatest.max(request)));
        write.retain(|it, amount| it != key || Some(*amount) != workload.effective(key));
    } else if write.contains_key(key) && is_managed {
        // An absent request would move with its limit, so one that we manage is written out.
        let least = ratio.map(|ratio| resource.least_request(limit, ratio)).unwrap_or_default();
        write.extend(workload.effective(&other).map(|found| (other, found.min(limit).max(least))));
    }
}
