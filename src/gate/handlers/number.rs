//! Exact numbers, to and from decimal text.

use std::num::NonZeroU64;

use bigdecimal::{BigDecimal, RoundingMode};
use num_bigint::BigInt;
use num_rational::BigRational;

/// With commas only between thousands, and no leading zero, which marks a date or an id.
pub const DECIMAL: &str = r"(?:(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[1-9][0-9]*|0)(?:\.[0-9]+)?|\.[0-9]+)(?:e[+-]?[0-9]{1,3})?";

pub fn parse(text: &str) -> Option<BigRational> {
    let (digits, scale) = text.replace(',', "").parse::<BigDecimal>().ok()?.into_bigint_and_scale();
    Some(
        BigRational::from(digits)
            / BigRational::from(BigInt::from(10)).pow(i32::try_from(scale).ok()?),
    )
}

/// All of its digits, if they end.
pub fn exact(number: &BigRational) -> Option<String> {
    // A denominator of only twos and fives divides this power of ten.
    let places = number.denom().bits() as u32;
    let scaled = number * BigInt::from(10).pow(places);
    scaled.is_integer().then(|| plain(&BigDecimal::new(scaled.to_integer(), places.into())))
}

/// To `places` after the point, or to `digits` significant digits if that keeps more.
pub fn rounded(number: &BigRational, places: i64, digits: u64) -> String {
    let ample = (number.denom().bits() + digits) as u32 + 8;
    let long = BigDecimal::new((number * BigInt::from(10).pow(ample)).to_integer(), ample.into());
    let digits = NonZeroU64::new(digits).unwrap_or(NonZeroU64::MIN);
    let short = long.with_precision_round(digits, RoundingMode::HalfEven);
    plain(
        &long.with_scale_round(places.max(short.fractional_digit_count()), RoundingMode::HalfEven),
    )
}

fn plain(number: &BigDecimal) -> String {
    number.normalized().to_plain_string()
}
