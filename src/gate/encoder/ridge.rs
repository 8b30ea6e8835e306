//! Kernel ridge regression. It has a closed form, and so has each point's leave-one-out fit.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

const PENALTY: f32 = 0.05;

pub struct Ridge {
    /// A column for each point, so that a new point's zeros cost nothing.
    points: Array2<f32>,
    weights: Array2<f32>,
}

pub struct Fit {
    pub scores: Array1<f32>,
    /// The cosine with the nearest point.
    pub nearest: f32,
}

/// A Gaussian of the distance between two unit vectors.
fn kernel(cosine: f32) -> f32 {
    (2.0 * (cosine - 1.0)).exp()
}

impl Ridge {
    /// Also returns the fit that each point would have had it been left out.
    pub fn fit(points: &Array2<f32>, targets: &Array2<f32>) -> (Self, Vec<Fit>) {
        let mut likeness = points.dot(&points.t());
        likeness.diag_mut().fill(0.0);
        let nearest = likeness.map_axis(Axis(1), largest);
        likeness.mapv_inplace(kernel);
        likeness.diag_mut().fill(1.0 + PENALTY);
        let root = inverse_root(likeness.view());
        let weights = root.t().dot(&root.dot(targets));
        let inverse_diagonal = root.mapv_into(|cell| cell * cell).sum_axis(Axis(0));
        let left_out = targets - &weights / &inverse_diagonal.insert_axis(Axis(1));
        let fits = left_out.rows().into_iter().zip(nearest);
        let fits = fits.map(|(scores, nearest)| Fit { scores: scores.to_owned(), nearest });
        (Self { points: points.t().as_standard_layout().into_owned(), weights }, fits.collect())
    }

    pub fn predict(&self, point: &Array1<f32>) -> Fit {
        let cosines = weighted_sum(&self.points, point);
        let nearest = largest(cosines.view());
        Fit { scores: weighted_sum(&self.weights, &cosines.mapv_into(kernel)), nearest }
    }
}

fn largest(cosines: ArrayView1<f32>) -> f32 {
    cosines.fold(0.0, |most, cosine| cosine.max(most))
}

fn weighted_sum(rows: &Array2<f32>, weights: &Array1<f32>) -> Array1<f32> {
    let mut sum = Array1::zeros(rows.ncols());
    for (row, weight) in rows.rows().into_iter().zip(weights).filter(|(_, it)| **it != 0.0) {
        sum.scaled_add(*weight, &row);
    }
    sum
}

/// The inverse of a positive definite matrix's Cholesky factor. By halves, so that nearly all
/// the work is products of matrices.
fn inverse_root(matrix: ArrayView2<f32>) -> Array2<f32> {
    let half = matrix.nrows() / 2;
    if half == 0 {
        return matrix.mapv(|cell| cell.sqrt().recip());
    }
    let first = inverse_root(matrix.slice(s![..half, ..half]));
    let across = matrix.slice(s![half.., ..half]).dot(&first.t());
    let rest = &matrix.slice(s![half.., half..]) - across.dot(&across.t());
    let second = inverse_root(rest.view());
    let mut root = Array2::zeros(matrix.raw_dim());
    root.slice_mut(s![half.., ..half]).assign(&-second.dot(&across).dot(&first));
    root.slice_mut(s![..half, ..half]).assign(&first);
    root.slice_mut(s![half.., half..]).assign(&second);
    root
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closed_form_equals_a_fit_without_the_point() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut points = Array2::from_shape_simple_fn((21, 6), || random.f32() - 0.5);
        for mut point in points.rows_mut() {
            point /= point.dot(&point).sqrt();
        }
        let targets = Array2::from_shape_fn((21, 3), |(row, label)| f32::from(row % 3 == label));
        let (_, left_out) = Ridge::fit(&points, &targets);
        for (out, expected) in left_out.iter().enumerate() {
            let kept: Vec<_> = (0..21).filter(|row| *row != out).collect();
            let (ridge, _) =
                Ridge::fit(&points.select(Axis(0), &kept), &targets.select(Axis(0), &kept));
            let fit = ridge.predict(&points.row(out).to_owned());
            assert!((fit.nearest - expected.nearest).abs() < 1e-5);
            let gaps = fit.scores - &expected.scores;
            assert!(gaps.iter().all(|gap| gap.abs() < 1e-3), "{gaps}");
        }
    }
}
