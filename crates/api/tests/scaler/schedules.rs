//! The ways in which people write a start, a time zone and a duration.

use scaling_core::{ClusterSize, Observation};
use serde_json::json;

#[test]
fn a_schedule_starts_and_ends_when_it_says() {
    for (start, zone, duration, expected) in [
        ("0 9 * * 1-5", "Asia/Tokyo", "9h30m", "Mon 04 00:00 to Mon 04 09:30"),
        (" 0  9 * jan MON-fri ", "asia/tokyo", "9h 30m", "Mon 04 00:00 to Mon 04 09:30"),
        ("0 22 * * *", "UTC", "8h", "Sat 02 22:00 to Sun 03 06:00"),
        ("0 0 * * 0", "UTC", "2d", "Sun 03 00:00 to Tue 05 00:00"),
        ("0 0 * * 7", "UTC", "1.5h", "Sun 03 00:00 to Sun 03 01:30"),
        ("5/15 * * * *", "UTC", "60s", "Sat 02 12:05 to Sat 02 12:06"),
        ("@daily", "UTC", "PT1H", "Sun 03 00:00 to Sun 03 01:00"),
        // As in cron, either the day of the month or the day of the week is enough.
        ("0 0 20 * 3", "UTC", "1h", "Wed 06 00:00 to Wed 06 01:00"),
        ("0 0 29 2 *", "UTC", "744h", "Tue 29 00:00 to Fri 31 00:00"),
        ("2027-03-01T20:00:00+09:00", "UTC", "6h", "Mon 01 11:00 to Mon 01 17:00"),
        ("2027-03-01T20:00:00+09:00", "Asia/Tokyo", "6h", "Mon 01 11:00 to Mon 01 17:00"),
        ("2027-03-01T20:00:00Z", "Etc/UTC", "6h", "Mon 01 20:00 to Tue 02 02:00"),
    ] {
        let schedule = json!({
            "name": "peak", "minReplicas": 6,
            "start": start, "timeZone": zone, "duration": duration,
        });
        let policy = crate::parse(json!({ "schedules": [schedule] })).unwrap().policy;
        let size = ClusterSize::new(1, 1);
        let mut now = "2027-01-02T12:00:00Z".parse().unwrap();
        let [from, to] = [1, 6].map(|replicas| {
            let recommendation = policy.recommend(Observation::without_target(&size), now);
            assert_eq!(recommendation.replicas(), replicas, "{start} at {now}");
            now = recommendation.wake_at().unwrap();
            now.strftime("%a %d %H:%M")
        });
        assert_eq!(format!("{from} to {to}"), expected, "{start}");
    }
}
