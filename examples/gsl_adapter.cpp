// apt-get install libgsl-dev nlohmann-json3-dev
// g++ -std=c++17 examples/gsl_adapter.cpp -lgsl -lgslcblas -o gsl_adapter
// exactfit check -- ./gsl_adapter
#include <gsl/gsl_errno.h>
#include <gsl/gsl_multifit.h>

#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

using nlohmann::json;
using Vector = std::vector<double>;

json answer(const json& request) {
  if (request["model"] != "linear") return {{"unsupported", "least squares only"}};
  const bool intercept = request["params"]["intercept"];
  const size_t p = intercept + request["X"][0].size();
  Vector design, y, weights;
  for (size_t i = 0; i < request["y"].size(); i++) {
    const double weight = request["weights"].is_null() ? 1 : request["weights"][i].get<double>();
    if (weight == 0) continue;
    if (intercept) design.push_back(1);
    for (double x : request["X"][i]) design.push_back(x);
    y.push_back(request["y"][i]);
    weights.push_back(weight);
  }
  const size_t n = y.size();
  if (n <= p) return {{"unsupported", "too few rows"}};

  Vector coef(p), inverse(p * p), errors;
  auto X = gsl_matrix_view_array(design.data(), n, p);
  auto C = gsl_matrix_view_array(inverse.data(), p, p);
  auto Y = gsl_vector_view_array(y.data(), n), W = gsl_vector_view_array(weights.data(), n);
  auto B = gsl_vector_view_array(coef.data(), p);
  double rss;
  auto* work = gsl_multifit_linear_alloc(n, p);
  const int status =
      gsl_multifit_wlinear(&X.matrix, &W.vector, &Y.vector, &B.vector, &C.matrix, &rss, work);
  gsl_multifit_linear_free(work);
  if (status) return {{"error", gsl_strerror(status)}};

  // GSL takes weights for known inverse variances, so its covariance lacks the factor RSS/(n − p).
  for (size_t j = 0; j < p; j++) errors.push_back(std::sqrt(inverse[j * p + j] * rss / (n - p)));
  return {{"coef", Vector(coef.begin() + intercept, coef.end())},
          {"intercept", intercept ? coef[0] : 0},
          {"rss", rss},
          {"standard_errors", errors}};
}

int main() {
  gsl_set_error_handler_off();
  for (std::string line; std::getline(std::cin, line);) {
    const json request = json::parse(line);
    json reply = answer(request);
    reply["id"] = request["id"];
    std::cout << reply << std::endl;
  }
}
