// Prints Lensfun's own corrections of single pixels: cc reference.c -llensfun
//
// A line of input is CALIBRATION_CROP CROP FOCAL APERTURE WIDTH HEIGHT RECTILINEAR X Y LENS.
// A line of output is x and y of red, green and blue, and then the gain.
#include <lensfun/lensfun.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  lfDatabase *db = lf_db_new();
  lf_db_load(db);
  float calibration_crop, crop, focal, aperture, x, y;
  int width, height, rectilinear;
  char name[256];
  while (scanf("%f %f %f %f %d %d %d %f %f %255[^\n]", &calibration_crop, &crop, &focal, &aperture, &width, &height, &rectilinear, &x, &y, name) == 10) {
    const lfLens *const *lens = lf_db_get_lenses(db);
    while (*lens && ((*lens)->CropFactor != calibration_crop || strcmp((*lens)->Model, name) != 0)) lens++;
    if (!*lens) return fprintf(stderr, "no lens %s\n", name), 1;

    int parts = LF_MODIFY_DISTORTION | LF_MODIFY_TCA | LF_MODIFY_VIGNETTING | (rectilinear ? LF_MODIFY_GEOMETRY : 0);
    lfModifier *modifier = lf_modifier_new(*lens, crop, width, height);
    lf_modifier_initialize(modifier, *lens, LF_PF_F64, focal, aperture, 1000, 1, LF_RECTILINEAR, parts, 0);
    float places[6] = {x, y, x, y, x, y};
    double pixel[3] = {1, 1, 1};
    lf_modifier_apply_subpixel_geometry_distortion(modifier, x, y, 1, 1, places);
    lf_modifier_apply_color_modification(modifier, pixel, x, y, 1, 1, LF_CR_3(RED, GREEN, BLUE), 0);
    lf_modifier_destroy(modifier);
    for (int i = 0; i < 6; i++) printf("%.9g ", places[i]);
    printf("%.9g\n", pixel[1]);
  }
}
