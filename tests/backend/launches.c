/* A long launch freezes a desktop, so long work is cut up. Here a device is made to look very slow:
 * its launches must then be as small as they can be, and the results the same. */
#include "backend/opencl/state.h"
#include "tests/backend/rig.h"

#include <dlfcn.h>

static size_t launches;

/* Hides the loader's function. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint waits, const cl_event *awaited, cl_event *event)
{
    __typeof__(clEnqueueNDRangeKernel) *real = dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel");
    launches++;
    return real(queue, kernel, dimensions, offset, global, local, waits, awaited, event);
}

START_TEST(slow_work_is_cut_into_short_launches)
{
    enum {
        ROWS = 600,
        PRODUCTS = 3
    };
    struct rig rig;
    rig_open(&rig, _i);
    struct opencl *opencl = (struct opencl *)rig.backend;
    struct loaded matrix = rig_load_random(&rig, ROWS, 5);
    struct product batch[PRODUCTS];
    for (int p = 0; p < PRODUCTS; p++)
        batch[p] = random_product(random_list(ROWS, ROWS), random_list(150, ROWS), 1);

    opencl->device.units = 1;
    ((struct device_matrix *)matrix.matrix)->entry_cost = 1e9;
    launches = 0;
    check_products(&rig, &matrix, &matrix, batch, PRODUCTS);
    struct tiling tiling =
        tiling_of(opencl, MAKE_PRODUCT, &rig.kernel, matrix.matrix, matrix.matrix);
    ck_assert_uint_ge(launches, (size_t)PRODUCTS * DIVIDE_UP(ROWS, tiling.tiler->tile_rows));

    if (rig.form != FORM_TABLE) {
        struct loaded table = rig_tabulate(&rig, &matrix, &batch[0].rows, 1);
        check_products(&rig, &table, &table, batch, 1);
        rig_release(&rig, &table);
    }
    rig_release(&rig, &matrix);
    rig_close(&rig);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, slow_work_is_cut_into_short_launches, rig_first_opencl_variant(),
                        rig_variants());
}
