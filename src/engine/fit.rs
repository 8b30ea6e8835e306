//! How much to hold for a call, given what is free, and how to rewrite it to match.

use crate::ledger::Name;
use crate::money::Usd;
use crate::prices::Quote;
use crate::protocol::{Certainty, Fitted};
use crate::providers::{Recalled, Shape};

/// Fitting leaves room for a real answer while other calls are in flight.
const ROOMY_OUTPUT_TOKENS: u64 = 16_384;
/// The last call may take what is left, down to this.
const LEAST_OUTPUT_TOKENS: u64 = 1024;

/// What a call can cost, as it is and as fitting could make it.
pub struct Cost {
    pub shape: Shape,
    pub quote: Quote,
    /// With its unset tier pinned to standard.
    pub pinned: Option<Quote>,
    pub models: Vec<Name>,
    pub allowances: Usd,
    /// The part of the allowances that no response will account for.
    pub unmetered: Usd,
    pub has_allowances: bool,
    pub assumed_output: bool,
    pub may_fit: bool,
    /// The request breaks under this cap.
    pub least_output: u64,
    /// The agent's limit, when fitting must lower the cap to it.
    pub most_output: Option<u64>,
    pub recalled: Recalled,
}

pub struct Plan<'a> {
    pub quote: &'a Quote,
    pub amount: Usd,
    pub bound: Certainty,
    pub fitted: Option<Fitted>,
}

impl Cost {
    /// With a hard bound, and nothing to rewrite.
    pub fn fixed(shape: Shape, quote: Quote) -> Self {
        Self {
            shape,
            models: vec![quote.terms().model().into()],
            quote,
            pinned: None,
            allowances: Usd::ZERO,
            unmetered: Usd::ZERO,
            has_allowances: false,
            assumed_output: false,
            may_fit: false,
            least_output: 0,
            most_output: None,
            recalled: Recalled::default(),
        }
    }

    /// The hold to ask for. It is over `free` only if no rewriting that is allowed fits.
    pub fn plan(&self, free: Usd, others_in_flight: bool) -> Plan<'_> {
        let own_cap = self.quote.output_cap().min(self.most_output.unwrap_or(u64::MAX));
        let (whole, half) = (self.at(false, own_cap), free.scaled(1, 2));
        if !self.may_fit || whole.amount <= half {
            return whole;
        }
        let pinned = self.pinned.as_ref().unwrap_or(&self.quote);
        let within = |room: Usd, floor: u64| {
            let largest = pinned.largest_cap(room.saturating_sub(self.allowances)).unwrap_or(0);
            self.at(true, largest.max(floor).max(self.least_output).min(own_cap))
        };
        let roomy = within(half, ROOMY_OUTPUT_TOKENS);
        if roomy.amount <= free || others_in_flight {
            roomy
        } else {
            within(free, LEAST_OUTPUT_TOKENS)
        }
    }

    fn at(&self, pin: bool, cap: u64) -> Plan<'_> {
        let pinned = self.pinned.as_ref().filter(|_| pin);
        let quote = pinned.unwrap_or(&self.quote);
        let output_cap = (cap < quote.output_cap()
            || (self.most_output.is_some() && self.assumed_output))
            .then_some(cap);
        let assumed = self.has_allowances || (self.assumed_output && output_cap.is_none());
        Plan {
            quote,
            amount: quote.total_at(cap) + self.allowances,
            bound: if assumed { Certainty::Assumed } else { Certainty::Hard },
            fitted: (output_cap.is_some() || pinned.is_some())
                .then_some(Fitted { output_cap, pinned_tier: pinned.is_some() }),
        }
    }
}
