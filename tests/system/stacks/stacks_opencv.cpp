/* Blurs a picture with OpenCV on an OpenCL device. */
/* lint: -I/usr/include/opencv4 */
#include <opencv2/core/ocl.hpp>
#include <opencv2/imgproc.hpp>

int main()
{
    if (!cv::ocl::useOpenCL())
        return 1;
    cv::UMat picture(512, 512, CV_8UC1, cv::Scalar(7));
    cv::UMat blurred;
    cv::Mat result;
    cv::GaussianBlur(picture, blurred, cv::Size(7, 7), 2); /* line: blur */
    blurred.copyTo(result);                                /* line: download */
    return result.data[0] != 7;
}
