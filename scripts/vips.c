// The benchmark of compare-vips as one libvips pipeline, which is that library's fastest way.
// usage: vips IN OUT     It declares what it calls, so that it needs no headers.
#include <stddef.h>

typedef struct Image Image;
int vips_init(const char *program);
Image *vips_image_new_from_file(const char *name, ...);
Image *vips_image_new_matrix_from_array(int width, int height, const double *array, int size);
void vips_image_set_double(Image *image, const char *name, double value);
int vips_image_get_width(const Image *image), vips_image_get_height(const Image *image);
int vips_crop(Image *in, Image **out, int left, int top, int width, int height, ...);
int vips_resize(Image *in, Image **out, double scale, ...);
int vips_conv(Image *in, Image **out, Image *mask, ...);
int vips_image_write_to_file(Image *image, const char *name, ...);
_Noreturn void vips_error_exit(const char *format, ...);

enum { SEQUENTIAL = 1, LINEAR = 1, INTEGER = 0 };

int main(int count, char **words) {
    if (count != 3 || vips_init(words[0])) return 2;
    const double weights[] = {-1, -1, -1, -1, 16, -1, -1, -1, -1};
    Image *in = vips_image_new_from_file(words[1], "access", SEQUENTIAL, NULL), *cropped, *shrunk, *sharp;
    Image *mask = vips_image_new_matrix_from_array(3, 3, weights, 9);
    vips_image_set_double(mask, "scale", 8);
    if (!in || vips_crop(in, &cropped, 100, 100, vips_image_get_width(in) - 200, vips_image_get_height(in) - 200, NULL) ||
        vips_resize(cropped, &shrunk, 0.9, "kernel", LINEAR, NULL) || vips_conv(shrunk, &sharp, mask, "precision", INTEGER, NULL) ||
        vips_image_write_to_file(sharp, words[2], NULL))
        vips_error_exit(NULL);
    return 0;
}
