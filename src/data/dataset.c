#include "data/dataset.h"

#include <stdlib.h>

int32_t clsvm_data_rows(const clsvm_data *data)
{
    return data->x.rows;
}

const double *clsvm_data_labels(const clsvm_data *data)
{
    return data->labels;
}

void clsvm_data_free(clsvm_data *data)
{
    if (!data)
        return;
    csr_free(&data->x);
    free(data->labels);
    free(data->weights);
    free(data);
}
