#include "cli/scores.h"

#include "base/arith.h"
#include "cli/files.h"
#include "data/model.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    NAME_WIDTH = 11, /* holds any int32_t */
    SCORE_WIDTH = 10
};

struct classes model_classes(const clsvm_model *model)
{
    static const int32_t normal_and_outlier[] = {1, -1};
    if (is_regression(model->type))
        return (struct classes){NULL, 0};
    if (model->type == CLSVM_ONE_CLASS)
        return (struct classes){normal_and_outlier, 2};
    return (struct classes){model->labels, model->classes};
}

void print_score(struct tally *tally, const clsvm_model *model)
{
    if (is_regression(model->type)) {
        report("Mean squared error = %g (regression)\n", tally_score(tally, METRIC_MSE));
        report("Squared correlation coefficient = %g (regression)\n",
               tally_score(tally, METRIC_SQUARED_CORRELATION));
    } else {
        report("Accuracy = %g%% (%" PRId64 "/%" PRId64 ") (classification)\n",
               tally_score(tally, METRIC_ACCURACY), tally_correct(tally), tally_rows(tally));
    }
}

static int digits(int64_t number)
{
    return snprintf(NULL, 0, "%" PRId64, number);
}

static void print_confusion_row(const struct tally *tally, struct classes classes, int32_t actual,
                                int width)
{
    for (int32_t predicted = 0; predicted < classes.count; predicted++)
        report("  %*" PRId64, width, tally_confusion(tally, actual, predicted));
    report("\n");
}

static void print_confusion(const struct tally *tally, struct classes classes)
{
    int width = digits(tally_rows(tally));
    int64_t strangers = 0; /* rows whose label the model does not know */
    for (int32_t i = 0; i < classes.count; i++) {
        width = MAX(width, digits(classes.labels[i]));
        strangers += tally_confusion(tally, classes.count, i);
    }
    report("\nConfusion matrix (rows: actual, columns: predicted)\n%*s", NAME_WIDTH, "");
    for (int32_t i = 0; i < classes.count; i++)
        report("  %*d", width, classes.labels[i]);
    report("\n");
    for (int32_t i = 0; i < classes.count; i++) {
        report("%*d", NAME_WIDTH, classes.labels[i]);
        print_confusion_row(tally, classes, i, width);
    }
    if (strangers) {
        report("%*s", NAME_WIDTH, "other");
        print_confusion_row(tally, classes, classes.count, width);
    }
}

static void print_percent(double percent)
{
    if (isnan(percent))
        report(" %*s", SCORE_WIDTH, "-");
    else
        report(" %*.2f%%", SCORE_WIDTH - 1, percent);
}

static void print_class_scores(const struct tally *tally, struct classes classes)
{
    report("\n%*s %*s %*s %*s %*s\n", NAME_WIDTH, "class", SCORE_WIDTH, "precision", SCORE_WIDTH,
           "recall", SCORE_WIDTH, "F1", SCORE_WIDTH, "rows");
    for (int32_t i = 0; i < classes.count; i++) {
        struct class_score score = tally_class(tally, i);
        report("%*d", NAME_WIDTH, classes.labels[i]);
        print_percent(score.precision);
        print_percent(score.recall);
        print_percent(score.f1);
        report(" %*" PRId64 "\n", SCORE_WIDTH, score.rows);
    }
}

void print_report(struct tally *tally, const clsvm_model *model)
{
    if (is_regression(model->type)) {
        report("MAE = %g\n", tally_score(tally, METRIC_MAE));
        report("RMSE = %g\n", sqrt(tally_score(tally, METRIC_MSE)));
        return;
    }
    struct classes classes = model_classes(model);
    print_confusion(tally, classes);
    print_class_scores(tally, classes);
    report("\nBalanced accuracy = %g%%\n", tally_score(tally, METRIC_BALANCED));
    if (classes.count != 2)
        return;
    double area = tally_score(tally, METRIC_AUC);
    if (isnan(area))
        report("AUC is not defined without rows of both classes\n");
    else
        report("AUC = %g%%\n", area);
}
