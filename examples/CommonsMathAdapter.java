// apt-get install libcommons-math3-java libgoogle-gson-java
// export CLASSPATH=/usr/share/java/commons-math3.jar:/usr/share/java/gson.jar
// exactfit check -- java examples/CommonsMathAdapter.java
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Scanner;
import org.apache.commons.math3.stat.regression.OLSMultipleLinearRegression;
import org.apache.commons.math3.stat.regression.SimpleRegression;

public class CommonsMathAdapter {
  static class Params { boolean intercept; int[][][] streams; }

  static class Request { String id, model; Double[][] X; double[] y, weights; Params params; }

  static Map<String, Object> linear(Request request) {
    boolean intercept = request.params.intercept;
    double[][] X = Arrays.stream(request.X)
        .map(row -> Arrays.stream(row).mapToDouble(x -> x).toArray()).toArray(double[][]::new);
    var fit = new OLSMultipleLinearRegression();
    fit.setNoIntercept(!intercept);
    fit.newSampleData(request.y, X);
    double[] coef = fit.estimateRegressionParameters();
    return Map.of(
        "coef", Arrays.copyOfRange(coef, intercept ? 1 : 0, coef.length),
        "intercept", intercept ? coef[0] : 0,
        "rss", fit.calculateResidualSumOfSquares(),
        "standard_errors", fit.estimateRegressionParametersStandardErrors());
  }

  static Map<String, Object> streaming(Request request) {
    var total = new SimpleRegression(request.params.intercept);
    for (int[][] stream : request.params.streams) {
      var own = new SimpleRegression(request.params.intercept);
      for (int[] batch : stream) for (int i : batch) own.addData(request.X[i][0], request.y[i]);
      total.append(own);
    }
    return Map.of("coef", new double[] {total.getSlope()}, "intercept", total.getIntercept());
  }

  static Map<String, Object> answer(Request request) {
    if (request.weights != null) return Map.of("unsupported", "no weights");
    if (request.model.equals("linear")) return linear(request);
    if (request.model.equals("streaming_linear") && request.X[0].length == 1) return streaming(request);
    return Map.of("unsupported", "not in Commons Math");
  }

  public static void main(String[] arguments) {
    Gson gson = new GsonBuilder().serializeSpecialFloatingPointValues().create();
    for (var lines = new Scanner(System.in); lines.hasNextLine(); ) {
      Request request = gson.fromJson(lines.nextLine(), Request.class);
      var reply = new HashMap<String, Object>(Map.of("id", request.id));
      try {
        reply.putAll(answer(request));
      } catch (RuntimeException error) {
        reply.put("error", error.toString());
      }
      System.out.println(gson.toJson(reply));
    }
  }
}
