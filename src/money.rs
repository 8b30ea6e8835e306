//! Exact US dollars.

use core::fmt::NumBuffer;
use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign};
use std::str::FromStr;

use rust_decimal::Decimal;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const DECIMALS: u32 = 18;
const ONE: u128 = 10u128.pow(DECIMALS);
const POINT_AND_ZEROS: &str = ".000000000000000000";
const MILLION: u128 = 1_000_000;

/// An amount that is never negative, in units of 10⁻¹⁸ dollars.
///
/// Arithmetic saturates and division rounds up, so a cost can only err on the dear side.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Usd(u128);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadAmount {
    #[error("not an amount of dollars; write digits and a decimal point only, such as 2.50")]
    NotDecimal,
    #[error("negative")]
    Negative,
    #[error("finer than 18 decimal places")]
    TooFine,
    #[error("too large")]
    TooLarge,
}

impl Usd {
    pub const ZERO: Self = Self(0);

    pub fn is_zero(self) -> bool {
        self.0 == 0
    }

    pub fn saturating_add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }

    pub fn saturating_sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }

    pub fn times(self, count: u64) -> Self {
        Self(self.0.saturating_mul(count.into()))
    }

    /// This amount × `numerator` ÷ `denominator`.
    pub fn scaled(self, numerator: u64, denominator: u64) -> Self {
        let product = self.0.checked_mul(numerator.into());
        Self(product.map_or(u128::MAX, |p| p.div_ceil(denominator.into())))
    }

    /// This amount × `part` ÷ `whole`, or the amount itself if `whole` is zero.
    pub fn in_proportion(self, part: Self, whole: Self) -> Self {
        if whole.is_zero() {
            return self;
        }
        // In lowest terms, since the product of two amounts overflows at a few dollars each.
        let (mut divisor, mut rest) = (whole.0, part.0);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        let product = self.0.checked_mul(part.0 / divisor);
        Self(product.map_or(u128::MAX, |p| p.div_ceil(whole.0 / divisor)))
    }

    /// The cost of `tokens`, taking this amount as a rate per million.
    pub fn per_million(self, tokens: u64) -> Self {
        self.scaled(tokens, MILLION as u64)
    }

    /// For drawing, never for adding up.
    pub fn approximately(self) -> f64 {
        self.0 as f64 / ONE as f64
    }

    /// Adds a dollar sign and keeps at least the cents: `$2.50`, `$0.00017`.
    pub fn dollars(self) -> String {
        let plain = self.to_string();
        let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
        format!("${whole}.{fraction:0<2}")
    }
}

impl TryFrom<Decimal> for Usd {
    type Error = BadAmount;

    fn try_from(decimal: Decimal) -> Result<Self, BadAmount> {
        let decimal = if decimal.scale() > DECIMALS { decimal.normalize() } else { decimal };
        let digits = u128::try_from(decimal.mantissa()).map_err(|_| BadAmount::Negative)?;
        let shift = DECIMALS.checked_sub(decimal.scale()).ok_or(BadAmount::TooFine)?;
        digits.checked_mul(10u128.pow(shift)).map(Self).ok_or(BadAmount::TooLarge)
    }
}

impl FromStr for Usd {
    type Err = BadAmount;

    fn from_str(text: &str) -> Result<Self, BadAmount> {
        let text = text.trim();
        let decimal = |text| Decimal::from_str_exact(text).map_err(|_| BadAmount::NotDecimal);
        if text.bytes().any(|byte| matches!(byte, b'e' | b'E')) {
            return Decimal::from_scientific(text).map_err(|_| BadAmount::NotDecimal)?.try_into();
        }
        match decimal(text) {
            Ok(exact) => exact.try_into(),
            // A `Decimal` has 28 digits and an amount has 38, so the largest come in two halves.
            Err(_)
                if let Some((whole, fraction)) = text.split_once('.')
                    && fraction.bytes().all(|b| b.is_ascii_digit()) =>
            {
                let fraction = Decimal::from_str_exact(&format!("0.{fraction}"));
                let fraction = Self::try_from(fraction.map_err(|_| BadAmount::TooFine)?)?;
                Ok(Self::try_from(decimal(whole)?)? + fraction)
            }
            Err(bad) => Err(bad),
        }
    }
}

impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut buffer = NumBuffer::new();
        let digits = self.0.format_into(&mut buffer);
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(DECIMALS as usize));
        f.write_str(if whole.is_empty() { "0" } else { whole })?;
        let Some(last) = fraction.bytes().rposition(|digit| digit != b'0') else {
            return Ok(());
        };
        f.write_str(&POINT_AND_ZEROS[..POINT_AND_ZEROS.len() - fraction.len()])?;
        f.write_str(&fraction[..=last])
    }
}

impl fmt::Debug for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "${self}")
    }
}

impl Add for Usd {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.saturating_add(other)
    }
}

impl AddAssign for Usd {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Usd {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}

impl Serialize for Usd {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Usd {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = compact_str::CompactString::deserialize(deserializer)?;
        text.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usd(text: &str) -> Usd {
        text.parse().unwrap()
    }

    #[test]
    fn sums_are_exact() {
        assert_eq!(usd("0.1") + usd("0.2"), usd("0.30"));
        assert_eq!(usd("3.75").per_million(12_304).to_string(), "0.04614");
        assert_eq!(usd("2.5").dollars(), "$2.50");
        assert_eq!(usd("1e-3"), usd(".001"));
        for plain in ["0", "10", "0.1", "100.001", "0.000000000000000001"] {
            assert_eq!(usd(plain).to_string(), plain);
        }
    }

    #[test]
    fn every_amount_survives_its_own_spelling() {
        let mut rng = fastrand::Rng::with_seed(1);
        let random = (0..2000).map(|_| rng.u128(..) >> rng.u32(0..128));
        for amount in random.chain([0, u128::MAX]).map(Usd) {
            assert_eq!(usd(&amount.to_string()), amount);
        }
    }

    #[test]
    fn refuses_what_it_cannot_hold() {
        assert_eq!("-1".parse::<Usd>(), Err(BadAmount::Negative));
        assert_eq!("1,50".parse::<Usd>(), Err(BadAmount::NotDecimal));
        assert_eq!("".parse::<Usd>(), Err(BadAmount::NotDecimal));
        assert_eq!("1e-19".parse::<Usd>(), Err(BadAmount::TooFine));
        assert_eq!("1e25".parse::<Usd>(), Err(BadAmount::TooLarge));
    }

    #[test]
    fn overflow_errs_on_the_dear_side() {
        assert!(usd("1e15").per_million(u64::MAX) > usd("1e20"));
    }
}
