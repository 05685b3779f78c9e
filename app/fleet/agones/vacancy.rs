//! When a match has emptied for good.

use std::time::Duration;

use backswing_host::Metrics;

/// After everyone has chosen to leave, this is time for one who was already joining.
const AFTER_THE_LAST_LEFT: Duration = Duration::from_secs(3);

pub(super) struct Vacancy {
    /// How long to wait for guests who are expected.
    patience: Duration,
    empty_since: Option<Duration>,
}

/// Who is in a match.
#[derive(Clone, Copy)]
pub(super) enum Occupancy {
    /// It waits in the fleet's buffer, for as long as that takes.
    Unused,
    /// Guests were sent to it and have yet to come, or have lost their connection.
    Expected,
    Playing,
    AllLeft,
}

impl Occupancy {
    pub fn of(metrics: &Metrics, is_allocated: bool) -> Self {
        if metrics.guests > 0 {
            Self::Playing
        } else if metrics.absent_guests > 0 {
            Self::Expected
        } else if metrics.joins > 0 {
            Self::AllLeft
        } else if is_allocated {
            Self::Expected
        } else {
            Self::Unused
        }
    }
}

impl Vacancy {
    pub fn new(patience: Duration) -> Self {
        Self {
            patience,
            empty_since: None,
        }
    }

    pub fn is_over(&mut self, now: Duration, occupancy: Occupancy) -> bool {
        let patience = match occupancy {
            Occupancy::Unused | Occupancy::Playing => {
                self.empty_since = None;
                return false;
            }
            Occupancy::Expected => self.patience,
            Occupancy::AllLeft => self.patience.min(AFTER_THE_LAST_LEFT),
        };
        now - *self.empty_since.get_or_insert(now) >= patience
    }
}

#[cfg(test)]
mod tests {
    use super::Occupancy::*;
    use super::*;

    #[test]
    fn it_waits_for_ever_in_the_buffer_a_while_for_the_absent_and_briefly_once_all_have_left() {
        let mut vacancy = Vacancy::new(Duration::from_secs(120));
        for (second, occupancy, is_over) in [
            (0, Unused, false),
            (9000, Unused, false),
            (9001, Expected, false),
            (9120, Expected, false),
            (9121, Expected, true),
            (9122, Playing, false),
            (9500, Expected, false),
            (9600, Playing, false),
            (9700, AllLeft, false),
            (9703, AllLeft, true),
        ] {
            let now = Duration::from_secs(second);
            assert_eq!(vacancy.is_over(now, occupancy), is_over, "{second}");
        }
    }
}
